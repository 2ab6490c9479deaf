// One warp at work: its lanes drawn onto sectors and banks, and its active lanes along its path.

const CELL = 18, GUTTER = 12, WARP_WIDTH = 2 * GUTTER + LANES * CELL;
const laneCentre = (lane) => GUTTER + (lane + 0.5) * CELL;

function laneRow(offsets) {
  return offsets.map((offset, lane) => [
    caption(laneCentre(lane), 10, "faint middle", lane % 4 === 0 && `${lane}`),
    svg("circle", { class: offset === null ? "off" : "on", cx: laneCentre(lane), cy: 22, r: 5 },
      svg("title", {}, `lane ${lane}: ${offset === null ? "idle" : `byte ${offset}`}`))]);
}

// The 4-byte words that each active lane touches.
function wordsOf(sample) {
  return sample.offsets.flatMap((offset, lane) => offset === null ? []
    : range(Math.ceil(sample.bytes / 4)).map((step) => ({ lane, word: Math.floor(offset / 4) + step, isFirst: step === 0 })));
}

// The chosen line if it has such a sample, and else the line with the most wasteful one.
function sampleLine(launch, kind) {
  if (launch.lines[chosen.line]?.[kind]) return chosen.line;
  const waste = (index) => ratio(launch.lines[index][kind].cost, launch.lines[index][kind].ideal_cost);
  return range(launch.lines.length).filter((index) => launch.lines[index][kind]).sort((a, b) => waste(b) - waste(a))[0];
}

function drawSample(id, heading, launch, kind, units, draw) {
  const index = sampleLine(launch, kind);
  if (index === undefined) return fill(id, html("h2", {}, heading), hint("This kernel makes no such access."));
  const sample = launch.lines[index][kind];
  const verdict = `${counted(sample.cost, ...units)}` + (sample.cost > sample.ideal_cost ? ` where ${sample.ideal_cost} would do` : "");
  fill(id, html("h2", {}, heading),
    html("p", {}, `${launch.places[index]} ${sample.writes ? "stores" : "loads"} ${sample.bytes} bytes a lane: `,
      html("span", { class: sample.cost > sample.ideal_cost && "bad" }, verdict), "."),
    html("p", {}, html("code", {}, sourceText(launch.lines[index]).trim())), draw(sample));
}

function drawSectors(launch) {
  drawSample("sectors", "A warp on global memory", launch, "global_sample", ["sector", "sectors"], (sample) => {
    const TOP = 90, WORD = 8, words = wordsOf(sample), used = new Set(words.map(({ word }) => word));
    const sectorOf = (word) => Math.floor(word / 8);
    const sectors = [...new Set([...used].map(sectorOf))].sort((a, b) => a - b);
    const pitch = (LANES * CELL) / Math.max(sectors.length, 8), left = WARP_WIDTH / 2 - (pitch * sectors.length) / 2;
    const centre = (column) => left + (column + 0.5) * pitch, width = pitch * 0.7;
    const wires = words.filter(({ isFirst }) => isFirst).map(({ lane, word }) =>
      svg("line", { class: "wire", x1: laneCentre(lane), y1: 27, x2: centre(sectors.indexOf(sectorOf(word))), y2: TOP }));
    const boxes = sectors.map((sector, column) => [
      range(8).map((word) => svg("rect", {
        class: used.has(8 * sector + word) ? "on" : "off",
        x: centre(column) - width / 2, y: TOP + word * WORD, width, height: WORD - 1,
      }, svg("title", {}, `byte ${32 * sector + 4 * word}`))),
      column > 0 && sectors[column - 1] + 1 < sector && caption(centre(column - 0.5), TOP + 8 * WORD + 10, "faint middle", "…")]);
    return [picture(WARP_WIDTH, TOP + 8 * WORD + 16, "Lanes and sectors", laneRow(sample.offsets), wires, boxes),
      hint("Lanes above, 32-byte sectors below. Grey words are moved and not used; dots mark a gap in the addresses.")];
  });
}

function drawBanks(launch) {
  drawSample("banks", "A warp on shared memory", launch, "shared_sample", ["wavefront", "wavefronts"], (sample) => {
    const TOP = 90, words = wordsOf(sample), banks = range(32).map(() => new Set());
    for (const { word } of words) banks[word % 32].add(word);
    const step = Math.min(14, 128 / Math.max(...banks.map((bank) => bank.size)));
    const wires = words.filter(({ isFirst }) => isFirst).map(({ lane, word }) =>
      svg("line", { class: "wire", x1: laneCentre(lane), y1: 27, x2: laneCentre(word % 32), y2: TOP - 14 }));
    const cell = (bank, depth, look) => svg("rect", {
      class: look, x: GUTTER + bank * CELL + 2, y: TOP + depth * step, width: CELL - 4, height: step - 1,
    });
    const stacks = banks.map((bank, index) => [
      caption(laneCentre(index), TOP - 3, "faint middle", index % 4 === 0 && `${index}`), cell(index, 0, "off"),
      range(bank.size).map((depth) => cell(index, depth, depth < sample.ideal_cost ? "on" : "waste"))]);
    const height = TOP + 4 + step * Math.max(...banks.map((bank) => bank.size));
    return [picture(WARP_WIDTH, height, "Lanes and banks", laneRow(sample.offsets), wires, stacks),
      hint("Lanes above, the 32 banks below. A bank serves one word at a time, so the red words wait.")];
  });
}

function drawLanes(launch) {
  const rows = launch.lane_activity.map(({ line, lanes, instructions }) => {
    const isActive = (lane) => (lanes >>> lane) & 1, active = range(LANES).filter(isActive);
    const squares = (lanes) => lanes.map((lane) => `M${lane * 10} 0h9v12h-9z`).join("");
    const strip = picture(10 * LANES, 12, `${active.length} active lanes`,
      svg("path", { class: "off", d: squares(range(LANES)) }), svg("path", { class: "on", d: squares(active) }));
    strip.style.width = 10 * LANES + "px";
    const text = launch.lines[line] ? sourceText(launch.lines[line]).trim() : "";
    return [{}, strip, active.length, number(instructions), launch.places[line], html("code", {}, text)];
  });
  fill("lanes", html("h2", {}, "Lane activity"),
    hint("The start of one warp's path, from the top down. Grey lanes wait while the others run."),
    table(["Lanes 0 to 31", ">Active", ">PTX instructions", "Line", "Source"], rows));
}
