// A voxel's byte is 0 outside the mask, else 1 to 127 for its value, plus 128 if it meets the criterion.
const PLANES = [[1, 2], [0, 2], [0, 1]];
const ENDS = ["LR", "PA", "IS"];
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };

async function unpack(text) {
  const packed = new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]);
  return new Uint8Array(await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer());
}

function shade(colour, share) {
  const channels = [1, 3, 5].map((start) => parseInt(colour.slice(start, start + 2), 16));
  const mix = (value) => share < 0.5 ? value + (255 - value) * 0.55 * (1 - 2 * share) : value * (1.55 - 1.1 * share);
  return `rgb(${channels.map(mix).join()})`;
}

function startViewer(root) {
  const views = JSON.parse(root.querySelector("script").textContent);
  const [units, layers, all, readout] = [".unit", ".layer", ".all", "output"].map((name) => root.querySelector(name));
  const canvases = [...root.querySelectorAll("canvas")];
  let view, codes, cursor;

  const volume = () => {
    const size = codes.length / view.layers.length;
    return codes.subarray(layers.selectedIndex * size, (layers.selectedIndex + 1) * size);
  };
  const codeAt = (values, [i, j, k]) => values[(i * view.shape[1] + j) * view.shape[2] + k];

  function drawSlice(canvas, [across, up]) {
    const lengths = view.shape.map((count, axis) => count * Math.hypot(...view.affine.map((row) => row[axis])));
    [canvas.width, canvas.height] = [across, up].map((axis) => Math.max(280 * lengths[axis] / Math.max(...lengths), 1));
    canvas.hidden = Math.min(view.shape[across], view.shape[up]) === 1;
    const [width, height] = [canvas.width / view.shape[across], canvas.height / view.shape[up]];
    const pen = canvas.getContext("2d"), values = volume(), place = [...cursor];
    for (place[across] = 0; place[across] < view.shape[across]; place[across]++) {
      for (place[up] = 0; place[up] < view.shape[up]; place[up]++) {
        const code = codeAt(values, place);
        if (!code) continue;
        const coloured = code > 127 || (all.checked && code > 1);
        pen.fillStyle = coloured ? shade(view.layers[layers.selectedIndex].colour, (code % 128 - 1) / 126) : "#dfe2e6";
        const corner = [place[across] * width, canvas.height - (place[up] + 1) * height].map(Math.floor);
        pen.fillRect(...corner, Math.ceil(width), Math.ceil(height));
      }
    }
    pen.fillStyle = "#0008";
    pen.fillRect((cursor[across] + 0.5) * width, 0, 1, canvas.height);
    pen.fillRect(0, canvas.height - (cursor[up] + 0.5) * height, canvas.width, 1);
    if (view.oriented) [2, canvas.width - 10].forEach((x, end) => pen.fillText(ENDS[across][end], x, canvas.height - 4));
  }

  function draw() {
    canvases.forEach((canvas, plane) => drawSlice(canvas, PLANES[plane]));
    const code = codeAt(volume(), cursor);
    const place = view.affine.slice(0, 3).map((row) => Math.round(cursor.reduce((sum, i, axis) => sum + i * row[axis], row[3])));
    const { top, measure } = view.layers[layers.selectedIndex], amount = top * (code % 128 - 1) / 126;
    const unit = { "variance": "% of the variance", "above chance": " points of accuracy above chance" }[measure];
    const value = unit ? `about ${(100 * amount).toFixed(1)}${unit}` : `${measure} about ${amount.toFixed(2)}`;
    const below = (view.complete && code > 1 ? `${value}, ` : "") + "below the criterion";
    readout.textContent = `At ${place.join(", ")} mm: ${!code ? "not analysed" : code > 127 ? value : below}.`;
  }

  function goToPeak() {
    const values = volume(), [, rows, depth] = view.shape;
    const best = values.reduce((leader, code, index) => code > values[leader] ? index : leader, 0);
    cursor = [Math.floor(best / depth / rows), Math.floor(best / depth) % rows, best % depth];
    draw();
  }

  async function load() {
    const chosen = views[units.selectedIndex], unpacked = await unpack(chosen.data);
    [view, codes] = [chosen, unpacked];
    all.disabled = !view.complete;
    goToPeak();
  }

  function moveTo(plane, places) {
    PLANES[plane].forEach((axis, n) => cursor[axis] = Math.min(Math.max(Math.floor(places[n]), 0), view.shape[axis] - 1));
    draw();
  }

  units.append(...views.map((one) => new Option(one.name)));
  layers.append(...views[0].layers.map((layer) => new Option(layer.title)));
  [units.onchange, layers.onchange, all.onchange] = [load, goToPeak, draw];
  canvases.forEach((canvas, plane) => {
    const [across, up] = PLANES[plane];
    canvas.onclick = (click) => moveTo(plane, [
      click.offsetX / canvas.clientWidth * view.shape[across],
      (1 - click.offsetY / canvas.clientHeight) * view.shape[up],
    ]);
    canvas.onkeydown = (press) => {
      if (!MOVES[press.key]) return;
      press.preventDefault();
      moveTo(plane, [cursor[across] + MOVES[press.key][0], cursor[up] + MOVES[press.key][1]]);
    };
  });
  load();
}

document.querySelectorAll(".viewer").forEach(startViewer);
