// physics, render and audio do the same work 6, 3 and 1 times. V8 inlines all three into frame.
function physics(state, steps) {
  for (let i = 0; i < steps; i++) state = (Math.imul(state, state | 5) + 1) ^ (state >>> 7);
  return state;
}
function render(state, steps) {
  for (let i = 0; i < steps; i++) state = (Math.imul(state, state | 5) + 2) ^ (state >>> 7);
  return state;
}
function audio(state, steps) {
  for (let i = 0; i < steps; i++) state = (Math.imul(state, state | 5) + 3) ^ (state >>> 7);
  return state;
}
function frame(state) {
  return audio(render(physics(state, 12000), 6000), 2000);
}
const end = process.cpuUsage().user + 1000 * Number(process.argv[2] ?? 1500);
let state = 1;
while (process.cpuUsage().user < end) for (let i = 0; i < 200; i++) state = frame(state);
console.log("done");
