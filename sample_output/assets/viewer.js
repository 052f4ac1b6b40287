// The graph viewer as the page knows it: it loads its data, follows the address, and takes buttons and keys.
"use strict";

/** @typedef {InstanceType<typeof reportgen.ModelData>} ModelData */
/** @typedef {InstanceType<typeof reportgen.Drawings>} Drawings */
/** @typedef {NonNullable<ReturnType<Drawings["graph"]>>} DrawnGraph */
/** @typedef {InstanceType<typeof reportgen.Camera>} Camera */
/** @typedef {InstanceType<typeof reportgen.Addresses>} Addresses */
/** @typedef {InstanceType<typeof reportgen.Stage>} Stage */
/** @typedef {InstanceType<typeof reportgen.Session>} Session */

reportgen.Viewer = (() => {
  const { find, failure } = reportgen.core;
  const PAN_STEP = 80;
  const ZOOM_STEP = 1.3;

  /** @typedef {Record<string, ((session: Session) => void) | undefined>} Actions */

  /** @param {(camera: Camera) => void} move @returns {(session: Session) => void} */
  const moving = (move) => (session) => {
    move(session.stage.camera);
    session.moved();
  };

  /** @param {Session} session */
  function toggleFullScreen({ root, stage }) {
    if (!document.fullscreenEnabled) root.classList.toggle("filling");
    else if (document.fullscreenElement) document.exitFullscreen();
    else root.requestFullscreen().then(() => stage.frame.focus());
  }

  /** @type {Actions} */
  const BUTTONS = {
    openAll: (session) => session.openAll(),
    closeAll: (session) => session.closeAll(),
    zoomIn: moving((camera) => camera.zoom(ZOOM_STEP)),
    zoomOut: moving((camera) => camera.zoom(1 / ZOOM_STEP)),
    fit: moving((camera) => camera.moveTo(camera.fitted())),
    fullScreen: toggleFullScreen,
    save: (session) => session.save(),
  };
  /** @type {Actions} */
  const KEYS = {
    ArrowDown: (session) => session.step("along", 1),
    ArrowUp: (session) => session.step("along", -1),
    ArrowRight: (session) => session.step("across", 1),
    ArrowLeft: (session) => session.step("across", -1),
    n: (session) => session.step("next", 1),
    p: (session) => session.step("next", -1),
    Enter: (session) => session.enter(),
    Backspace: (session) => session.leave(),
    "+": BUTTONS.zoomIn,
    "=": BUTTONS.zoomIn,
    "-": BUTTONS.zoomOut,
    0: BUTTONS.fit,
    f: BUTTONS.fullScreen,
  };
  /** @type {Actions} */
  const KEYS_WITH_SHIFT = {
    ...KEYS,
    ArrowDown: moving((camera) => camera.pan(0, PAN_STEP)),
    ArrowUp: moving((camera) => camera.pan(0, -PAN_STEP)),
    ArrowRight: moving((camera) => camera.pan(PAN_STEP, 0)),
    ArrowLeft: moving((camera) => camera.pan(-PAN_STEP, 0)),
  };

  return class Viewer {
    /** @type {Session | undefined} */
    session;
    requests = 0;

    /** @param {HTMLElement} root @param {string} page @param {() => Promise<ModelData>} loadData */
    constructor(root, page, loadData) {
      this.root = root;
      this.page = page;
      this.loadData = loadData;
      this.frame = find(root, ".canvas", HTMLElement);
      this.messages = find(root, ".messages", HTMLElement);
      // These ids serve links when scripts are off. With them, the browser would jump past the viewer.
      for (const listed of root.parentElement?.querySelectorAll(".graphs [id]") ?? []) listed.removeAttribute("id");
      for (const button of root.querySelectorAll("button"))
        button.onclick = () => this.session && BUTTONS[button.dataset.action ?? ""]?.(this.session);
      const menu = find(root, "select", HTMLSelectElement);
      menu.onchange = () => this.session?.colourBy(menu.value);
      root.addEventListener("keydown", (event) => this.key(event));
      reportgen.search.attachFinder(find(root, ".finder", HTMLElement), async (query) => {
        const { drawings, linkTo } = await this.started();
        return reportgen.searchModel(drawings, query, linkTo);
      });
    }

    async started() {
      const data = await this.loadData();
      if (!this.session) {
        this.session = new reportgen.Session(this.root, this.page, data);
        this.session.show(this.session.start);
      }
      return this.session;
    }

    /**
     * Shows what an address says. One that names another part of the page leaves the viewer as it starts.
     * @param {string} fragment
     */
    async follow(fragment) {
      const request = ++this.requests;
      const isOwn = reportgen.Addresses.owns(fragment);
      this.messages.replaceChildren();
      const isLoaded = await this.loadData().then(Boolean, () => false);
      const session = isLoaded && (await this.started());
      if (request !== this.requests) return;
      if (session) {
        const state = isOwn ? session.addresses.read(fragment) : session.start;
        if (!state) this.messages.append(failure(`This model has no ${fragment.split("&")[0]}.`));
        session.show(state ?? session.start);
      } else this.messages.append(failure("The graph's data could not be loaded.", () => this.follow(fragment)));
      if (!isOwn || fragment === "graph") return;
      this.root.scrollIntoView({ block: "nearest" });
      this.frame.focus({ preventScroll: true });
    }

    /** @param {KeyboardEvent} event */
    key(event) {
      if (!this.session || event.ctrlKey || event.metaKey || event.altKey) return;
      const isInFinder = event.target instanceof Element && event.target.closest(".finder");
      if (event.key === "Escape" && !isInFinder) return this.session.deselect();
      const action = (event.shiftKey ? KEYS_WITH_SHIFT : KEYS)[
        event.key.length === 1 ? event.key.toLowerCase() : event.key
      ];
      if (!action || event.target !== this.frame) return;
      event.preventDefault();
      action(this.session);
    }
  };
})();
