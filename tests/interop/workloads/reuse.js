// Makes and drops functions, so that later ones get the addresses of earlier ones. Those called
// level_N run for 3/4 of the time, and those called menu_N for 1/4. Needs --expose-gc.
function play(stem, count) {
  for (let i = 0; i < count; i++) {
    const body = `for (let i = 0; i < n; i++) s = (Math.imul(s, s | 5) + ${i}) ^ (s >>> 7); return s;`;
    const made = new Function(`return function ${stem}_${i}(s, n) { ${body} }`)();
    const end = process.cpuUsage().user + 25000;
    while (process.cpuUsage().user < end) made(1, 200000);
    if (i % 4 === 3) globalThis.gc();
  }
}
play("level", 48);
play("menu", 16);
