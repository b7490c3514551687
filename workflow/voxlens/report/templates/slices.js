// Unpack one unit's maps, as viewer.py describes them, and draw their slices.
const ZERO = 1152;
const PARTS = ["value", "cluster", "p", "variance"];
const SIDE = 340; // The longest slice, in CSS pixels.
const ENDS = ["LR", "PA", "IS"];

async function unpack(text) {
  const packed = new Blob([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))]);
  return new Uint8Array(await new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer());
}

const transformed = (matrix, point) => matrix.slice(0, 3).map((row) => point.reduce((sum, x, n) => sum + x * row[n], row[3]));
const offset = (shape, [i, j, k]) => (i * shape[1] + j) * shape[2] + k;
const amount = (code) => (code - ZERO) / 1000;

function shade(colour, share) {
  const channels = [1, 3, 5].map((start) => parseInt(colour.slice(start, start + 2), 16));
  const mix = (value) => share < 0.5 ? value + (255 - value) * 0.55 * (1 - 2 * share) : value * (1.55 - 1.1 * share);
  return channels.map(mix);
}

const css = (channels) => `rgb(${channels.join()})`;

class Brain {
  static async of(view, backdrop) {
    const [mask, bytes, greys] = await Promise.all([view.mask, view.data, backdrop?.data].map((text) => text && unpack(text)));
    let count = 0;
    const features = Int32Array.from(mask ?? [], (inside) => inside ? count++ : -1);
    const cortex = view.cortex && await Hemispheres.of(view.cortex);
    return Object.assign(new Brain(), view, { features, bytes, greys, backdrop, cortex });
  }

  // A surface's vertices are features of their own. Those of a template show a volume's voxels.
  get hasVertices() {
    return this.count > this.firstVertex;
  }

  featureOf(vertex) {
    if (this.hasVertices) return this.firstVertex + vertex;
    const place = this.cortex.place(vertex);
    return place ? this.feature(transformed(this.inverse, place).map(Math.round)) : -1;
  }

  // Return the pixels at which the marked vertices lie.
  drawCortex(canvas, layer, withDots, isMarked) {
    const { colour, range: [low, high] } = this.layers[layer];
    this.underVertices ??= Int32Array.from({ length: this.cortex.count }, (_, vertex) => this.featureOf(vertex));
    const looks = Array.from(this.underVertices, (feature) => {
      const value = this.code(layer, "value", feature), passes = this.code(layer, "cluster", feature) > 0;
      const share = (amount(value) - low) / (high - low), isColoured = passes || (withDots && share > 0);
      return { analysed: value > 0, passes, colour: isColoured && shade(colour, Math.min(Math.max(share, 0), 1)) };
    });
    return this.cortex.draw(canvas, looks, (vertex) => isMarked(vertex, this.underVertices[vertex]));
  }

  contains(voxel) {
    return voxel.every((index, axis) => index >= 0 && index < this.shape[axis]);
  }

  feature(voxel) {
    return this.contains(voxel) ? this.features[offset(this.shape, voxel)] : -1;
  }

  voxel(feature) {
    const index = this.features.indexOf(feature), [, rows, depth] = this.shape;
    return [Math.floor(index / depth / rows), Math.floor(index / depth) % rows, index % depth];
  }

  code(layer, part, feature) {
    const index = (layer * PARTS.length + PARTS.indexOf(part)) * this.count + feature;
    return feature < 0 ? 0 : this.bytes[index] + 256 * this.bytes[this.bytes.length / 2 + index];
  }

  draw(canvas, [across, up], cursor, layer, withDots, withCursor) {
    const lengths = this.shape.map((count, axis) => count * Math.hypot(...this.affine.map((row) => row[axis])));
    [canvas.width, canvas.height] = [across, up].map((axis) => Math.max(2 * SIDE * lengths[axis] / Math.max(...lengths), 1));
    canvas.style.width = `${canvas.width / 2}px`;
    canvas.hidden = Math.min(this.shape[across], this.shape[up]) === 1 && across + up !== this.widestPlane();
    const pen = canvas.getContext("2d"), [width, height] = [canvas.width / this.shape[across], canvas.height / this.shape[up]];
    const voxelAt = (x, y) => Object.assign([...cursor], { [across]: x, [up]: y });
    const codeAt = (part, x, y) => this.code(layer, part, this.feature(voxelAt(x, y)));

    this.drawAnatomy(pen, [across, up], cursor, layer);
    const { colour, range: [low, high] } = this.layers[layer], outline = new Path2D();
    for (let x = 0; x < this.shape[across]; x++) {
      for (let y = 0; y < this.shape[up]; y++) {
        const [left, right] = [x, x + 1].map((n) => Math.round(n * width));
        const [bottom, top] = [y, y + 1].map((n) => Math.round(canvas.height - n * height));
        const share = (amount(codeAt("value", x, y)) - low) / (high - low);
        pen.fillStyle = css(shade(colour, Math.min(Math.max(share, 0), 1)));
        if (codeAt("cluster", x, y)) {
          pen.fillRect(left, top, right - left, bottom - top);
          if (!codeAt("cluster", x - 1, y)) outline.rect(left - 1, top, 2, bottom - top);
          if (!codeAt("cluster", x + 1, y)) outline.rect(right - 1, top, 2, bottom - top);
          if (!codeAt("cluster", x, y - 1)) outline.rect(left, bottom - 1, right - left, 2);
          if (!codeAt("cluster", x, y + 1)) outline.rect(left, top - 1, right - left, 2);
        } else if (withDots && share > 0) {
          pen.fillRect(left + 0.28 * width, top + 0.28 * height, 0.44 * width, 0.44 * height);
        }
      }
    }
    pen.fillStyle = "#000";
    pen.fill(outline);
    pen.fillStyle = withCursor ? "#007a5ecc" : "transparent";
    pen.fillRect((cursor[across] + 0.5) * width - 1, 0, 2, canvas.height);
    pen.fillRect(0, canvas.height - (cursor[up] + 0.5) * height - 1, canvas.width, 2);
    Object.assign(pen, { fillStyle: "#333", font: "24px sans-serif" });
    if (this.oriented) [4, canvas.width - 22].forEach((x, end) => pen.fillText(ENDS[across][end], x, canvas.height - 8));
  }

  // A plane is known by the sum of its two axes.
  widestPlane() {
    return 3 - this.shape.lastIndexOf(Math.min(...this.shape));
  }

  // What was not analysed is paler. Without anatomy, the analysed voxels are plain grey.
  drawAnatomy(pen, [across, up], cursor, layer) {
    const zoom = this.backdrop?.zoom ?? 1, shape = this.shape.map((count) => zoom * count);
    const image = new ImageData(shape[across], shape[up]), fine = cursor.map((index) => zoom * index + (zoom >> 1));
    for (fine[up] = 0; fine[up] < shape[up]; fine[up]++) {
      for (fine[across] = 0; fine[across] < shape[across]; fine[across]++) {
        const voxel = fine.map((index) => Math.floor(index / zoom));
        const level = this.greys && this.contains(voxel) ? this.greys[offset(shape, fine)] : 0;
        const analysed = this.code(layer, "value", this.feature(voxel)) > 0, grey = level ? 40 + 6.3 * level : 225;
        const opacity = analysed ? 255 : level ? 100 : 0;
        image.data.set([grey, grey, grey, opacity], 4 * ((shape[up] - 1 - fine[up]) * shape[across] + fine[across]));
      }
    }
    const small = new OffscreenCanvas(image.width, image.height);
    small.getContext("2d").putImageData(image, 0, 0);
    pen.imageSmoothingEnabled = Boolean(this.greys);
    pen.drawImage(small, 0, 0, pen.canvas.width, pen.canvas.height);
  }
}
