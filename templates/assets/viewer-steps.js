// Where each key leads from the selected box.
"use strict";

reportgen.Steps = (() => {
  /** @param {Area} area */
  const middle = ({ x, width }) => x + width / 2;

  /** @param {Set<number>} one @param {Set<number>} other */
  const overlap = (one, other) => [...one].some((tensor) => other.has(tensor));

  /** @param {Placed} one @param {Placed} other */
  const inReadingOrder = (one, other) => one.y - other.y || one.x - other.x;

  return class Steps {
    /**
     * The boxes that the last step along an edge could have led to.
     * @type {Placed[]}
     */
    choices = [];

    /** @param {Scene} scene */
    constructor(scene) {
      this.scene = scene;
      this.closed = [...scene.placed.values()].filter(({ isOpen }) => !isOpen).sort(inReadingOrder);
    }

    /** @param {Placed} from @param {number} direction 1 for its consumers, -1 for its producers. */
    joined(from, direction) {
      return this.closed.filter(
        (to) => to !== from && (direction > 0 ? overlap(from.gives, to.takes) : overlap(from.takes, to.gives)),
      );
    }

    /**
     * Along an edge, to the nearest box. Down from an open group's title is its first box.
     * @param {Placed | undefined} from @param {number} direction
     */
    along(from, direction) {
      if (!from) return this.closed[0];
      if (from.isOpen && direction > 0)
        return this.closed.find(({ box }) => this.scene.graph.around(box).includes(from.box));
      const choices = this.joined(from, direction);
      if (!choices.length) return undefined;
      this.choices = choices;
      /** @param {Placed} to */
      const distance = (to) => Math.hypot(to.y - from.y, (middle(to) - middle(from)) / 100);
      return choices.reduce((best, to) => (distance(to) < distance(best) ? to : best));
    }

    /**
     * To another of the last step's choices, or else to another box that is fed as this one is.
     * @param {Placed | undefined} from @param {number} direction
     */
    across(from, direction) {
      if (!from) return this.closed[0];
      if (this.choices.length < 2 || !this.choices.includes(from))
        this.choices = this.closed.filter((to) => to === from || overlap(from.takes, to.takes));
      const ordered = this.choices.toSorted((one, other) => middle(one) - middle(other) || one.y - other.y);
      return ordered.at((ordered.indexOf(from) + direction) % ordered.length);
    }

    /**
     * The next or the previous box from top to bottom, joined or not.
     * @param {Placed | undefined} from @param {number} direction
     */
    next(from, direction) {
      if (!from) return this.closed[0];
      if (direction > 0) return this.closed.find((to) => inReadingOrder(from, to) < 0);
      return this.closed.findLast((to) => inReadingOrder(from, to) > 0);
    }
  };
})();
