// The viewer's controls and readout. Its whole state is one object, kept in the page's history.
const PLANES = { Sagittal: [1, 2], Coronal: [0, 2], Axial: [0, 1] };
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };

const rounded = (place) => place.map((x) => Math.round(10 * x) / 10 + 0);
const formatted = (value, isShare) => isShare ? `${(100 * value).toFixed(1)}%` : value.toFixed(3);

function reading(brain, number, voxel) {
  const layer = brain.layers[number], feature = brain.feature(voxel);
  const [value, cluster, p, variance] = PARTS.map((part) => brain.code(number, part, feature));
  const [size, peak, smallest] = layer.clusters[cluster - 1] ?? [];
  const test = (code) => `${layer.p[code].startsWith("<") ? "" : "= "}${layer.p[code]}`;
  if (!value) return "not analysed.";
  if (!cluster && !brain.complete) return "does not pass. The page has no room for such voxels' values.";
  const about = brain.step > 1 && feature !== peak ? "about " : "";
  const parts = [`${layer.label} ${about}${formatted(amount(value), layer.isShare)}`];
  if (variance) parts.push(`${formatted(amount(variance), true)} of the variance`);
  if (p) parts.push(`${layer.test} ${test(p)}`);
  if (!cluster) return `${parts.join(", ")}. It does not pass.`;
  const best = smallest ? `, whose smallest p ${test(smallest)}` : "";
  return `${parts.join(", ")}. ${feature === peak ? "The peak of" : "In"} a cluster of ${size} voxel${size > 1 ? "s" : ""}${best}.`;
}

function startViewer(root, id) {
  const { views, backdrops } = JSON.parse(root.querySelector("script").textContent);
  const find = (name) => root.querySelector(name), canvases = [...root.querySelectorAll("canvas")];
  const [units, layers, dots] = [".unit", ".layer", ".all"].map(find), fields = [...root.querySelectorAll(".place")];
  const loaded = new Map();
  let state = { ...history.state?.[id] }, brain, cursor;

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
    state.place ??= transformed(view.affine, brain.voxel(layer.peak));
    cursor = transformed(view.inverse, state.place).map(Math.round);
    Object.assign(state, { unit: view.name, layer: layer.title });
    remember();
    showControls(view, number);
    showMap(layer, number);
    root.ariaBusy = "false";
  }

  function showControls(view, number) {
    units.selectedIndex = views.indexOf(view);
    layers.replaceChildren(...view.layers.map((layer) => new Option(layer.title)));
    layers.selectedIndex = number;
    [dots.disabled, dots.checked] = [!view.complete, Boolean(state.dots) && view.complete];
    rounded(state.place).forEach((x, axis) => fields[axis].value = x);
  }

  function showMap(layer, number) {
    const place = rounded(transformed(brain.affine, cursor));
    find("output").textContent = `At ${place.join(", ")} mm: ${reading(brain, number, cursor)}`;
    Object.entries(PLANES).forEach(([name, plane], axis) => {
      brain.draw(canvases[axis], plane, cursor, number, dots.checked);
      canvases[axis].ariaLabel = `${brain.oriented ? `${name} slice` : "Slice"} at ${"xyz"[axis]} = ${place[axis]} mm`;
    });
    Object.assign(find(".empty"), { textContent: layer.empty, hidden: !layer.empty });
    find(".label").textContent = layer.label;
    [find(".low").textContent, find(".high").textContent] = layer.range.map((end) => formatted(end, layer.isShare));
    find(".ramp").style.background = `linear-gradient(90deg, ${[0, 0.5, 1].map((share) => shade(layer.colour, share))})`;
    const anatomy = brain.backdrop ? ` They lie on ${brain.backdrop.name}, which is paler where nothing was analysed.` : "";
    find(".about").textContent = `Outlined voxels pass: ${layer.threshold}.${anatomy}`;
  }

  function moveTo(plane, indices) {
    const voxel = cursor.map((index, axis) => plane.includes(axis) ? Math.floor(indices[plane.indexOf(axis)]) : index);
    show({ place: transformed(brain.affine, voxel.map((index, axis) => Math.min(Math.max(index, 0), brain.shape[axis] - 1))) });
  }

  units.append(...views.map((view) => new Option(view.name)));
  units.onchange = () => show({ unit: views[units.selectedIndex].name });
  layers.onchange = () => show({ layer: brain.layers[layers.selectedIndex].title });
  dots.onchange = () => show({ dots: dots.checked });
  find(".peak").onclick = () => show({ place: null });
  fields.forEach((field, axis) => field.onchange = () => {
    show(Number.isFinite(field.valueAsNumber) ? { place: state.place.with(axis, field.valueAsNumber) } : {});
  });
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
    canvases.find((canvas) => !canvas.hidden).focus({ preventScroll: true });
  });
  addEventListener("hashchange", remember);
  show({});
}

document.querySelectorAll(".viewer").forEach((root, number) => startViewer(root, `viewer${number}`));
