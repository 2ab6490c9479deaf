// The heading, the lists of kernels and devices, and what a choice redraws.

function drawHeading() {
  const device = profile.devices[chosen.device];
  const launches = profile.kernels.reduce((sum, kernel) => sum + kernel.launches, 0);
  document.title = `softwarp profile: ${profile.command}`;
  fill("heading", html("h1", {}, "softwarp profile ", html("span", { class: "faint" }, profile.command)),
    html("p", {}, `${counted(launches, "launch", "launches")} on `, html("b", {}, device.name), badge(device.standing, device.validated)),
    profile.notes.map((note) => html("p", { class: "bad" }, note)));
}

function drawKernels() {
  const whole = profile.devices[chosen.device].kernel_time;
  const rows = profile.kernels.map((kernel, index) => [
    pickable(() => chooseKernel(index)), [kernel.title, kernel.sampled && badge("sampled")], number(kernel.launches),
    [time(kernel.times[chosen.device]), bar(ratio(kernel.times[chosen.device], whole))],
    kernel.variants[0].estimates[chosen.device].bottleneck]);
  fill("kernels", html("h2", {}, "Kernels"), table(["Kernel", ">Launches", ">Time", "Limited by"], rows));
}

function drawDevices() {
  if (profile.devices.length < 2) return;
  const rows = profile.devices.map((device, index) => [
    { class: index === chosen.device && "chosen", ...pickable(() => chooseDevice(index)) },
    device.id, device.name, badge(device.standing, device.validated), time(device.kernel_time),
    number(ratio(device.kernel_time, profile.devices[0].kernel_time)) + "×", energy(device.joules), time(device.elapsed)]);
  fill("devices", html("h2", {}, "Devices"), hint("Pick one to see the page for it."),
    table(["Device", "Card", "Model", ">Kernels", ">Ratio", ">Energy at rated power", ">Timeline"], rows));
}

function chooseKernel(kernel, variant = 0) {
  Object.assign(chosen, { kernel, variant, line: null });
  document.querySelectorAll("#kernels tr[tabindex]").forEach((row, index) => row.classList.toggle("chosen", index === kernel));
  drawRoofline();
  drawLaunch();
}

function chooseDevice(device) {
  chosen.device = device;
  drawHeading();
  drawDevices();
  drawTimeline();
  if (profile.kernels.length === 0) return;
  drawKernels();
  chooseKernel(chosen.kernel, chosen.variant);
}

chooseDevice(0);
