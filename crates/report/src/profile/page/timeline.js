// The timeline, on a canvas. Boxes that fall on a pixel which is painted already are skipped.

function drawTimeline() {
  if (spans.track.length === 0) return;
  const ROW = 26, AXIS = 22;
  const [starts, durations] = [spans.start[chosen.device], spans.duration[chosen.device]];
  const end = starts.reduce((last, start, index) => Math.max(last, start + durations[index]), 1);
  const height = AXIS + ROW * spans.tracks.length;
  const status = hint("Drag to move, and hold Ctrl and scroll to zoom. Point at a box to see what it is.");
  const canvas = html("canvas", { role: "img", "aria-label": "Timeline", style: { height: height + "px" } });
  let from = 0, length = end, margin = 0, dragged = 0;
  const width = () => canvas.clientWidth - margin;
  const x = (moment) => margin + ((moment - from) / length) * width();

  function paint() {
    const style = getComputedStyle(canvas);
    const names = ["kernel", "copy", "pageable", "other", "rule", "faint", "card"];
    const colours = Object.fromEntries(names.map((name) => [name, style.getPropertyValue("--" + name)]));
    // Browsers refuse a canvas that is much higher.
    const density = Math.min(devicePixelRatio, 16000 / height);
    [canvas.width, canvas.height] = [canvas.clientWidth * density, height * density];
    const pen = canvas.getContext("2d");
    pen.scale(density, density);
    pen.font = "12px system-ui, sans-serif";
    margin = 10 + spans.tracks.reduce((widest, name) => Math.max(widest, pen.measureText(name).width), 0);

    const step = Math.max(1, [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(length / 8)))
      .find((step) => step >= length / 8));
    const [unit, symbol] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]].find(([unit]) => from + length >= unit);
    for (let tick = Math.ceil(from / step) * step; tick < from + length; tick += step) {
      pen.fillStyle = colours.rule;
      pen.fillRect(x(tick), 0, 1, height);
      pen.fillStyle = colours.faint;
      pen.fillText(`${tick / unit} ${symbol}`, x(tick) + 4, 13);
    }
    pen.fillStyle = colours.faint;
    spans.tracks.forEach((name, track) => pen.fillText(name, 0, AXIS + ROW * track + 15));

    const painted = spans.tracks.map(() => -1), scale = width() / length, edge = canvas.clientWidth;
    starts.forEach((start, index) => {
      const track = spans.track[index], top = AXIS + ROW * track;
      const left = Math.max(margin, margin + (start - from) * scale);
      const right = Math.min(edge, margin + (start + durations[index] - from) * scale);
      if (right < left || Math.floor(right) === painted[track]) return;
      painted[track] = Math.floor(right);
      const label = spans.labels[spans.label[index]];
      pen.fillStyle = colours[label.kind];
      pen.fillRect(left, top, Math.max(1, right - left - 1), ROW - 4);
      pen.fillStyle = colours.card;
      if (right - left > 36) pen.fillText(label.name.slice(0, (right - left - 8) / 7), left + 4, top + 15);
    });
  }

  function show(newFrom, newLength) {
    length = Math.min(end, Math.max(Math.min(100, end), newLength));
    from = Math.min(end - length, Math.max(0, newFrom));
    paint();
  }

  const zoom = (factor, part = 0.5) => show(from + part * length * (1 - factor), length * factor);

  function boxAt(event) {
    const track = Math.floor((event.offsetY - AXIS) / ROW), slack = length / width();
    const moment = from + (event.offsetX - margin) * slack;
    return starts.findIndex((start, index) =>
      spans.track[index] === track && start - slack <= moment && moment <= start + durations[index] + slack);
  }

  function describe(index) {
    const label = spans.labels[spans.label[index]];
    const size = label.bytes ? `, ${bytes(label.bytes)} at ${number(ratio(label.bytes, durations[index]))} GB/s` : "";
    status.textContent = `${label.name}: ${time(durations[index])} from ${time(starts[index])}${size}`;
  }

  build(canvas, {
    wheel(event) {
      if (!event.ctrlKey) return;
      event.preventDefault();
      zoom(event.deltaY > 0 ? 1.4 : 1 / 1.4, (event.offsetX - margin) / width());
    },
    mousedown: () => (dragged = 0),
    mousemove(event) {
      if (event.buttons) {
        dragged += Math.abs(event.movementX);
        return show(from - (event.movementX * length) / width(), length);
      }
      const index = boxAt(event);
      if (index >= 0) describe(index);
    },
    click(event) {
      const kernel = spans.labels[spans.label[boxAt(event)]]?.kernel ?? null;
      if (dragged < 4 && kernel !== null) chooseKernel(kernel);
    },
  }, []);
  const button = (text, click) => html("button", { click }, text);
  const key = (kind, text) => [html("span", { style: { color: `var(--${kind})` } }, " ■ "), text];
  fill("timeline", html("h2", {}, "Timeline"),
    html("p", {}, button("Zoom in", () => zoom(0.25)), button("Zoom out", () => zoom(4)), button("All", () => show(0, end)),
      key("kernel", "kernel"), key("copy", "copy"), key("pageable", "pageable copy"), key("other", "other")),
    html("div", { class: "scroll" }, canvas), status, chosen.device === 0 && adviceList(profile.advice));
  window.onresize = paint;
  paint();
}
