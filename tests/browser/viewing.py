"""What the viewer's tests share."""

_ON_SCREEN = """() => {
  const all = (selector, read) => [...document.querySelectorAll(selector)].map(read);
  return {
    boxes: all(".canvas .node", (node) =>
      [node.dataset.target, node.classList.value, node.getAttribute("transform"), node.querySelector(".head").getAttribute("fill")].join()
    ).sort(),
    colour: document.querySelector(".viewer select").value,
    crumbs: all(".crumbs a", (link) => link.textContent),
    panel: all(".panel h3", (heading) => heading.textContent),
  };
}"""


def view_box(page):
    return [float(number) for number in page.locator(".canvas svg").get_attribute("viewBox").split()]


def box(page, target):
    return page.locator(f'.canvas .node[data-target="{target}"]')


def on_screen(page):
    return page.evaluate(_ON_SCREEN)
