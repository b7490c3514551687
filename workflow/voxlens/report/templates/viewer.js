// The viewer's controls and readout. Its whole state is one object, kept in the page's history.
const PLANES = { Sagittal: [1, 2], Coronal: [0, 2], Axial: [0, 1] };
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };

const rounded = (place) => place.map((x) => Math.round(10 * x) / 10 + 0);
const formatted = (value, isShare) => isShare ? `${(100 * value).toFixed(1)}%` : value.toFixed(3);

function reading(brain, number, feature) {
  const layer = brain.layers[number];
  const [value, cluster, p, variance] = PARTS.map((part) => brain.code(number, part, feature));
  const [size, peak, smallest] = layer.clusters[cluster - 1] ?? [];
  const test = (code) => `${layer.p[code].startsWith("<") ? "" : "= "}${layer.p[code]}`;
  if (!value) return "not analysed.";
  if (!cluster && !brain.complete) return "does not pass. The page has no room for such values.";
  const about = brain.step > 1 && feature !== peak ? "about " : "";
  const parts = [`${layer.label} ${about}${formatted(amount(value), layer.isShare)}`];
  if (variance) parts.push(`${formatted(amount(variance), true)} of the variance`);
  if (p) parts.push(`${layer.test} ${test(p)}`);
  if (!cluster) return `${parts.join(", ")}. It does not pass.`;
  const best = smallest ? `, whose smallest p ${test(smallest)}` : "";
  return `${parts.join(", ")}. ${feature === peak ? "The peak of" : "In"} a cluster of ${size} ${brain.noun[Number(size > 1)]}${best}.`;
}

function startViewer(root, id) {
  const { views, backdrops } = JSON.parse(root.querySelector("script").textContent);
  const find = (name) => root.querySelector(name), canvases = [...root.querySelectorAll(".slices canvas")];
  const [units, layers, dots, sheet, side, numbered] = [".unit", ".layer", ".all", ".cortex", ".side", ".vertex"].map(find);
  const fields = [...root.querySelectorAll(".place")];
  const loaded = new Map();
  let state = { ...history.state?.[id] }, brain, cursor, pointer;

  const remember = () => history.replaceState({ ...history.state, [id]: state }, "");

  async function show(changes) {
    const wanted = state = { ...state, ...changes }, view = views.find((one) => one.name === state.unit) ?? views[0];
    root.ariaBusy = "true";
    if (!loaded.has(view)) {
      loaded.clear();
      loaded.set(view, Brain.of(view, backdrops[view.backdrop]));
    }
    const ready = await loaded.get(view);
    if (wanted !== state) return; // Something else was chosen meanwhile.
    brain = ready;
    const number = Math.max(view.layers.findIndex((layer) => layer.title === state.layer), 0), layer = view.layers[number];
    settle(layer);
    Object.assign(state, { unit: view.name, layer: layer.title });
    remember();
    showControls(view, number);
    showMap(layer, number);
    root.ariaBusy = "false";
  }

  // With neither a vertex nor a place, go to the peak. Slices always need a place, which a vertex may not give.
  function settle(layer) {
    if (!(Number.isInteger(state.vertex) && state.vertex < brain.cortex?.count)) state.vertex = null;
    if (state.vertex === null && !(brain.shape && state.place)) {
      if (layer.peak >= brain.firstVertex) state.vertex = layer.peak - brain.firstVertex;
      else state.place = transformed(brain.affine, brain.voxel(layer.peak));
    }
    if (!brain.shape) return;
    const middle = () => transformed(brain.affine, brain.voxel(brain.firstVertex >> 1));
    state.place = (state.vertex !== null && brain.cortex.place(state.vertex)) || state.place || middle();
    cursor = transformed(brain.inverse, state.place).map(Math.round);
  }

  function showControls(view, number) {
    units.selectedIndex = views.indexOf(view);
    layers.replaceChildren(...view.layers.map((layer) => new Option(layer.title)));
    layers.selectedIndex = number;
    [dots.disabled, dots.checked] = [!view.complete, Boolean(state.dots) && view.complete];
    [find(".voxels").hidden, find(".slices").hidden] = [!brain.shape, !brain.shape];
    [find(".vertices").hidden, sheet.hidden] = [!brain.hasVertices, !brain.cortex];
    if (brain.hasVertices && sheet.previousElementSibling.matches(".slices")) find(".slices").before(sheet);
    if (brain.shape) rounded(state.place).forEach((x, axis) => fields[axis].value = isOffSlices() ? "" : x);
    if (state.vertex === null) numbered.value = "";
    else [side.selectedIndex, numbered.value] = inHemisphere(state.vertex);
  }

  const isOffSlices = () => brain.hasVertices && state.vertex !== null;
  const inHemisphere = (vertex) => vertex < brain.cortex.left ? [0, vertex] : [1, vertex - brain.cortex.left];

  function whereabouts(place) {
    if (state.vertex === null) return `At ${place.join(", ")} mm`;
    const [hemisphere, vertex] = inHemisphere(state.vertex), name = `${["Left", "Right"][hemisphere]} vertex ${vertex}`;
    return brain.cortex.place(state.vertex) ? `${name}, in the voxel at ${place.join(", ")} mm` : name;
  }

  function showMap(layer, number) {
    const place = brain.shape && rounded(transformed(brain.affine, cursor));
    const feature = state.vertex === null ? brain.feature(cursor) : brain.featureOf(state.vertex);
    find("output").textContent = `${whereabouts(place)}: ${reading(brain, number, feature)}`;
    Object.entries(brain.shape ? PLANES : {}).forEach(([name, plane], axis) => {
      brain.draw(canvases[axis], plane, cursor, number, dots.checked, !isOffSlices());
      canvases[axis].ariaLabel = `${brain.oriented ? `${name} slice` : "Slice"} at ${"xyz"[axis]} = ${place[axis]} mm`;
    });
    if (brain.cortex) {
      const marked = brain.standIns?.[state.vertex] ?? state.vertex;
      const isMarked = (vertex, shown) => marked === null ? feature >= 0 && shown === feature : vertex === marked;
      const marks = brain.drawCortex(sheet, number, dots.checked, isMarked);
      if (!pointer || brain.cortex.vertexAt(...pointer) !== marked) pointer = marks[0];
    }
    Object.assign(find(".empty"), { textContent: layer.empty, hidden: !layer.empty });
    find(".label").textContent = layer.label;
    [find(".low").textContent, find(".high").textContent] = layer.range.map((end) => formatted(end, layer.isShare));
    find(".ramp").style.background = `linear-gradient(90deg, ${[0, 0.5, 1].map((share) => css(shade(layer.colour, share)))})`;
    const grounds = [brain.backdrop?.name, brain.cortex && `${brain.hasVertices ? "the" : "fsaverage5's"} inflated cortex`].filter(Boolean);
    const anatomy = grounds.length ? ` They lie on ${grounds.join(" and ")}. What was not analysed is paler.` : "";
    find(".about").textContent = `Outlined ${brain.noun[1]} pass: ${layer.threshold}.${anatomy}`;
  }

  function moveTo(plane, indices) {
    const voxel = cursor.map((index, axis) => plane.includes(axis) ? Math.floor(indices[plane.indexOf(axis)]) : index);
    show({ vertex: null, place: transformed(brain.affine, voxel.map((index, axis) => Math.min(Math.max(index, 0), brain.shape[axis] - 1))) });
  }

  function pointAt(pixel) {
    if (!pixel || brain.cortex.vertexAt(...pixel) < 0) return;
    pointer = pixel;
    show({ vertex: brain.cortex.vertexAt(...pixel) });
  }

  units.append(...views.map((view) => new Option(view.name)));
  units.onchange = () => show({ unit: views[units.selectedIndex].name });
  layers.onchange = () => show({ layer: brain.layers[layers.selectedIndex].title });
  dots.onchange = () => show({ dots: dots.checked });
  find(".peak").onclick = () => show({ vertex: null, place: null });
  fields.forEach((field, axis) => field.onchange = () => {
    show(Number.isFinite(field.valueAsNumber) ? { vertex: null, place: state.place.with(axis, field.valueAsNumber) } : {});
  });
  side.onchange = numbered.onchange = () => {
    const { left, count } = brain.cortex, [first, end] = side.selectedIndex ? [left, count] : [0, left];
    const vertex = first + numbered.valueAsNumber;
    show(Number.isInteger(vertex) && vertex >= first && vertex < end ? { vertex } : {});
  };
  sheet.onclick = (click) => pointAt([click.offsetX, click.offsetY].map((x) => x * brain.cortex.width / sheet.clientWidth));
  sheet.onkeydown = (press) => {
    if (!MOVES[press.key] || press.altKey) return;
    press.preventDefault();
    pointAt(brain.cortex.step(pointer ?? [brain.cortex.width / 6, brain.cortex.height / 4], MOVES[press.key]));
  };
  Object.values(PLANES).forEach(([across, up], axis) => {
    const canvas = canvases[axis];
    canvas.onclick = (click) => moveTo([across, up], [
      click.offsetX / canvas.clientWidth * brain.shape[across],
      (1 - click.offsetY / canvas.clientHeight) * brain.shape[up],
    ]);
    canvas.onkeydown = (press) => {
      if (!MOVES[press.key] || press.altKey) return;
      press.preventDefault();
      moveTo([across, up], [cursor[across] + MOVES[press.key][0], cursor[up] + MOVES[press.key][1]]);
    };
  });
  root.querySelectorAll(".go").forEach((button) => button.onclick = async () => {
    await show(JSON.parse(button.dataset.target));
    find(".screen").scrollIntoView();
    (state.vertex === null ? canvases.find((canvas) => !canvas.hidden) : sheet).focus({ preventScroll: true });
  });
  addEventListener("hashchange", remember);
  show({});
}

document.querySelectorAll(".viewer").forEach((root, number) => startViewer(root, `viewer${number}`));
