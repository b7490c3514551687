// Unpack a picture of the cortex, as packing.py describes it, and draw a map on it.
const NOWHERE = -32768; // The coordinates of a vertex that shows no voxel.

class Hemispheres {
  static async of(key) {
    const about = JSON.parse(document.getElementById(`cortex-${key}`).textContent);
    const [planes, tenths] = await Promise.all([about.pixels, about.millimetres].map((text) => text && unpack(text)));
    const count = about.width * about.height, shades = planes.subarray(3 * count);
    const vertices = Int32Array.from(shades, (_, n) => planes[n] + (planes[count + n] << 8) + (planes[2 * count + n] << 16) - 1);
    return Object.assign(new Hemispheres(), about, { vertices, shades, tenths: tenths && new Int16Array(tenths.buffer) });
  }

  vertexAt(x, y) {
    return x >= 0 && x < this.width && y >= 0 && y < this.height ? this.vertices[Math.floor(y) * this.width + Math.floor(x)] : -1;
  }

  // Return a vertex's millimetres in a volume, if it has any.
  place(vertex) {
    const tenths = this.tenths?.subarray(3 * vertex, 3 * vertex + 3);
    return tenths && tenths[0] !== NOWHERE ? Array.from(tenths, (x) => x / 10) : null;
  }

  // Go on from a pixel until another vertex comes.
  step([x, y], [right, up]) {
    const start = this.vertexAt(x, y);
    for (let count = 0; count < this.width; count++) {
      [x, y] = [x + right, y - up];
      if (![start, -1].includes(this.vertexAt(x, y))) return [x, y];
    }
    return null;
  }

  // `looks` gives each vertex a colour or none, and says whether it passes or was analysed. Returns the marks' pixels.
  draw(canvas, looks, isMarked) {
    const { width, height, vertices, shades } = this, image = new ImageData(width, height), marks = [];
    const passes = (pixel) => !(vertices[pixel] >= 0) || looks[vertices[pixel]].passes;
    vertices.forEach((vertex, pixel) => {
      if (vertex < 0) return;
      const look = looks[vertex], [x, y] = [pixel % width, Math.floor(pixel / width)];
      const isColoured = look.passes || (look.colour && x % 4 < 2 && y % 4 < 2), grey = shades[pixel] >> 4 ? 158 : 219;
      const isEdge = look.passes && ![1, -1, width, -width].every((step) => passes(pixel + step));
      const light = (0.6 + 0.4 * (shades[pixel] & 15) / 15) * (isEdge ? 0.35 : 1);
      for (let channel = 0; channel < 3; channel++) image.data[4 * pixel + channel] = light * (isColoured ? look.colour[channel] : grey);
      image.data[4 * pixel + 3] = look.analysed ? 255 : 90;
      if (isMarked(vertex) && marks.every((mark) => Math.hypot(mark[0] - x, mark[1] - y) > width / 30)) marks.push([x, y]);
    });
    Object.assign(canvas, { width: 2 * width, height: 2 * height });
    const small = new OffscreenCanvas(width, height), pen = canvas.getContext("2d");
    small.getContext("2d").putImageData(image, 0, 0);
    pen.scale(2, 2);
    pen.drawImage(small, 0, 0);
    Object.assign(pen, { fillStyle: "#333", font: `${Math.max(width / 60, 8 * width / (canvas.clientWidth || width))}px sans-serif`, textAlign: "center", textBaseline: "middle" });
    for (const [x, y] of marks) {
      pen.beginPath();
      pen.arc(x + 0.5, y + 0.5, width / 110, 0, 2 * Math.PI);
      Object.assign(pen, { strokeStyle: "#fff", lineWidth: width / 200 }).stroke();
      Object.assign(pen, { strokeStyle: "#007a5e", lineWidth: width / 400 }).stroke();
    }
    this.labels.forEach((label) => pen.fillText(...label));
    return marks;
  }
}
