// Joins the tasks of each graph, once the browser has placed them.

function drawArrows(grid) {
  const tasks = [...grid.querySelectorAll(":scope > .task")].map((task) => {
    const { offsetLeft: left, offsetTop: top, offsetWidth: width, offsetHeight: height } = task;
    return { left, right: left + width, centre: left + width / 2, top, bottom: top + height, middle: top + height / 2 };
  });
  const paths = JSON.parse(grid.dataset.arrows).map(([from, to, alongStream]) => {
    const path = document.createElementNS(grid.firstElementChild.namespaceURI, "path");
    path.setAttribute("d", (alongStream ? arrowDown : arrowAcross)(tasks[from], tasks[to]));
    path.classList.toggle("across", !alongStream);
    return path;
  });
  grid.firstElementChild.replaceChildren(...paths);
}

function arrowDown(from, to) {
  return `M ${from.centre} ${from.bottom} V ${to.top - 1} m -3.5 -5 l 3.5 5 l 3.5 -5`;
}

// From side to side. A jump within a stream leaves and returns on the right.
function arrowAcross(from, to) {
  const leaves = to.right < from.left ? -1 : 1;
  const arrives = to.left > from.right ? 1 : -1;
  const fromX = leaves > 0 ? from.right : from.left;
  const toX = arrives > 0 ? to.left - 1 : to.right + 1;
  const curve = `C ${fromX + 26 * leaves} ${from.middle} ${toX - 26 * arrives} ${to.middle} ${toX} ${to.middle}`;
  return `M ${fromX} ${from.middle} ${curve} m ${-5 * arrives} -3.5 l ${5 * arrives} 3.5 l ${-5 * arrives} 3.5`;
}

const gridObserver = new ResizeObserver((changes) => changes.forEach(({ target }) => drawArrows(target)));
document.querySelectorAll("[data-arrows]").forEach((grid) => gridObserver.observe(grid));
