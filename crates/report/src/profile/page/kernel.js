// The chosen launch: its figures, what limits it, its traffic and its source.

function drawLaunch() {
  const kernel = profile.kernels[chosen.kernel], launch = kernel.variants[chosen.variant];
  const estimate = launch.estimates[chosen.device], device = profile.devices[chosen.device];
  const option = (variant, index) => html("option", { selected: index === chosen.variant && "" },
    `${variant.shape}, ${time(variant.estimates[chosen.device].nanoseconds)}, ${counted(variant.launches, "launch", "launches")}`);
  const unlisted = kernel.launches - kernel.variants.reduce((sum, variant) => sum + variant.launches, 0);
  const tile = (value, label) => html("div", {}, html("b", {}, value), html("span", { class: "faint" }, label));
  fill("launch",
    html("h2", {}, `${kernel.title} ${launch.shape}`,
      launch.counted_blocks < launch.blocks && badge(`sampled: ${number(launch.counted_blocks)} of ${number(launch.blocks)} blocks`)),
    hint(html("code", {}, launch.signature)),
    kernel.variants.length > 1 && html("select", {
      "aria-label": "Launch", change: (event) => chooseKernel(chosen.kernel, event.target.selectedIndex),
    }, kernel.variants.map(option)),
    unlisted > 0 && hint(`${number(unlisted)} more launches of this kernel are in the totals; the JSON and CSV have their figures.`),
    estimate.refusal && html("p", { class: "bad" }, `${device.name} would refuse this launch: ${estimate.refusal}`),
    html("div", { class: "tiles" },
      tile(time(estimate.nanoseconds), `limited by ${estimate.bottleneck}`),
      tile(number(ratio(launch.flops, estimate.nanoseconds)), "GFLOP/s"),
      tile(number(ratio(dramBytes(estimate.traffic), estimate.nanoseconds)), "GB/s of DRAM"),
      tile(percent(estimate.occupancy.achieved), "occupancy"),
      tile(number(estimate.active_lanes), `of ${device.warp_lanes} lanes active`),
      tile(energy(estimate.joules), "at rated power")),
    html("h3", {}, `Advice for ${profile.devices[0].id}`), adviceList(launch.advice));
  drawLimits(launch, estimate);
  drawMemory(launch, estimate);
  drawSource(launch);
  drawSectors(launch);
  drawBanks(launch);
  drawLanes(launch);
  drawMetrics(estimate);
}

function drawLimits(launch, { utilization, occupancy }) {
  const busy = utilization.filter(([, part]) => part >= 0.01).slice(0, 7);
  const limits = [["warp slots", "by_warps"], ["block slots", "by_blocks"], ["registers", "by_registers"], ["shared memory", "by_shared"]];
  fill("limits", html("h2", {}, "Where the time goes"),
    table(["Units work side by side", ">Share of the time"], busy.map(([name, part]) => [{}, name, [percent(part), bar(part)]])),
    html("h3", {}, "Occupancy"),
    html("p", {}, `${percent(occupancy.achieved)} achieved, ${percent(occupancy.theoretical)} allowed by ${occupancy.limit}, `,
      `in ${number(occupancy.waves)} waves. A thread has ${launch.registers} registers`,
      launch.registers_estimated ? " (estimated)" : " (from ptxas)", `, and a block ${bytes(launch.shared_bytes)} of shared memory.`),
    hint("Blocks for each multiprocessor: ", limits.map(([name, field]) => `${number(occupancy[field])} by ${name}`).join(", "), "."));
}

function drawMemory({ counters }, { traffic, occupancy, nanoseconds }) {
  const device = profile.devices[chosen.device], SECTOR = 32;
  const l2Sectors = total(traffic, "l2_read_sectors", "l2_write_sectors");
  const hits = (name, sectors) => `${percent(ratio(total(traffic, name), sectors))} hits`;
  const size = (count) => (count >= 2 ** 20 ? `${number(count / 2 ** 20)} MiB` : `${number(count / 1024)} KiB`);
  const box = (x, y, width, name, detail) => [
    svg("rect", { class: "box", x, y, width, height: 38, rx: 5 }),
    caption(x + width / 2, y + 16, "strong middle", name), caption(x + width / 2, y + 31, "faint middle", detail)];
  // As wide as the part of the link's bandwidth that is used.
  const link = (x, y, part, first, second) => {
    const width = 2 + 30 * Math.min(part, 1);
    return [svg("rect", { class: "on", x: x - width / 2, y, width, height: 46 }),
      caption(x + 22, y + 20, "", first), caption(x + 22, y + 35, "faint", second)];
  };
  const flow = (y, read, written, peak) => {
    const rate = ratio(read + written, nanoseconds);
    return link(60, y, ratio(rate, peak), `↑ ${bytes(read)} read, ↓ ${bytes(written)} written`,
      `${number(rate)} GB/s, ${percent(ratio(rate, peak))} of the peak`);
  };
  const inBytes = (counts, ...names) => SECTOR * total(counts, ...names);
  const wavefronts = total(counters, "shared_load_wavefronts", "shared_store_wavefronts", "shared_atomic_wavefronts");
  const requests = total(counters, "shared_load_requests", "shared_store_requests", "shared_atomic_requests");
  fill("memory", html("h2", {}, "Memory hierarchy"), picture(600, 294, "Traffic between the levels of memory",
    box(1, 1, 598, "Kernel", `${amount(total(counters, "instructions"))} warp instructions`),
    flow(39, inBytes(counters, "global_load_sectors"), inBytes(counters, "global_store_sectors", "global_atomic_sectors"), device.l1_gb_per_s),
    link(400, 39, ratio(ratio(128 * wavefronts, nanoseconds), device.l1_gb_per_s), `${amount(requests)} requests`, `${amount(wavefronts)} wavefronts`),
    box(1, 85, 340, "L1 cache", `${size(occupancy.l1_bytes)} each, ${hits("l1_hit_sectors", traffic.l1_sectors)}`),
    box(360, 85, 239, "Shared memory", `${amount(total(counters, "shared_load_conflicts", "shared_store_conflicts"))} bank conflicts`),
    flow(123, inBytes(traffic, "l2_read_sectors"), inBytes(traffic, "l2_write_sectors"), device.l2_gb_per_s),
    box(1, 169, 598, "L2 cache", `${size(device.l2_bytes)}, ${hits("l2_hit_sectors", l2Sectors)}`),
    flow(207, total(traffic, "dram_read_bytes"), total(traffic, "dram_write_bytes"), device.dram_gb_per_s),
    box(1, 253, 598, "DRAM", `${number(device.memory_bytes / 2 ** 30)} GiB`)));
}

function lineCells({ counters, traffic, time_share }) {
  const sum = (...names) => total(counters, ...names);
  const perRequest = (cost, requests, isBad) => requests > 0 && html("span", { class: isBad && "bad" }, number(cost / requests));
  const lanes = ratio(sum("thread_instructions"), sum("instructions"));
  const sectors = sum("global_load_sectors", "global_store_sectors");
  const ideal = sum("global_load_ideal_sectors", "global_store_ideal_sectors");
  return [
    [percent(time_share), bar(time_share)], amount(sum("instructions")),
    lanes > 0 && html("span", { class: lanes < 0.75 * LANES && "bad" }, number(lanes)),
    perRequest(sectors, sum("global_load_requests", "global_store_requests"), sectors > 1.5 * ideal),
    perRequest(sum("shared_load_wavefronts", "shared_store_wavefronts"), sum("shared_load_requests", "shared_store_requests"),
      sum("shared_load_conflicts", "shared_store_conflicts") > 0),
    dramBytes(traffic) > 0 && bytes(dramBytes(traffic)),
  ];
}

function drawSource(launch) {
  const CONTEXT = 3, files = new Map(), rows = [];
  launch.lines.forEach(({ file, line }, index) => files.set(file, (files.get(file) ?? new Map()).set(line, index)));
  const share = (ran) => [...ran.values()].reduce((sum, index) => sum + launch.lines[index].time_share, 0);
  const pick = (index) => {
    chosen.line = index;
    for (const row of document.querySelectorAll("#source tr")) row.classList.toggle("chosen", row.dataset.line === `${index}`);
    drawSectors(launch);
    drawBanks(launch);
  };
  for (const [file, ran] of [...files].sort((a, b) => share(b[1]) - share(a[1]))) {
    const text = sources.get(file) ?? {};
    const near = [...ran.keys()].flatMap((line) => range(2 * CONTEXT + 1).map((step) => line - CONTEXT + step));
    const shown = [...new Set(near)].filter((line) => ran.has(line) || line in text).sort((a, b) => a - b);
    const name = file || "PTX: the program has no line information; build it with -lineinfo";
    rows.push([{}, "", html("b", {}, name, file && !shown.some((line) => line in text) && " (not found)")]);
    shown.forEach((line, position) => {
      if (position > 0 && shown[position - 1] + 1 < line) rows.push([{ class: "faint" }, "⋮"]);
      const code = html("div", { class: "code", title: text[line] ?? "" }, text[line] || " "), index = ran.get(line);
      if (index === undefined) rows.push([{ class: "faint" }, line, code]);
      else rows.push([{ "data-line": index, ...pickable(() => pick(index)) }, line, code, ...lineCells(launch.lines[index])]);
    });
  }
  fill("source", html("h2", {}, "Source"),
    hint(`Sectors and wavefronts are per request; time and DRAM are of ${profile.devices[0].id}. Pick a line to draw its accesses below.`),
    table([">Line", "", ">Time", ">Instructions", ">Lanes", ">Sectors", ">Wavefronts", ">DRAM"], rows));
}

function drawMetrics({ values }) {
  const rows = profile.metrics.map(({ name, unit, source, about }, index) =>
    [{}, html("code", {}, name), number(values[index]), unit, source, about]);
  const open = document.querySelector("#metrics details[open]") !== null && "";
  fill("metrics", html("details", { open }, html("summary", {}, "All metrics"), table(["Metric", ">Value", "Unit", "Source", "Meaning"], rows)));
}
