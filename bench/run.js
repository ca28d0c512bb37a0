// Runs each benchmark in this folder, or those named, and prints one table. Every figure stands beside a
// yardstick that was measured in the same run.
import { readdirSync } from 'node:fs';

const wanted = process.argv.slice(2);
const names = readdirSync(new URL('.', import.meta.url))
  .filter((file) => file.endsWith('.bench.js'))
  .map((file) => file.replace('.bench.js', ''))
  .filter((name) => wanted.length === 0 || wanted.includes(name));

const figure = (value, unit) => `${Number(value.toPrecision(3)).toLocaleString('en')} ${unit}`;

console.log('| Work | coppice | Yardstick | Ratio | Goal |\n|---|---|---|---|---|');
for (const name of names) {
  const { default: benchmark } = await import(`./${name}.bench.js`);
  for await (const { work, ours, yardstick, theirs, unit = 'ms', goal = '' } of benchmark()) {
    const ratio = `${Number((ours / theirs).toPrecision(3))}×`;
    console.log(
      `| ${work} | ${figure(ours, unit)} | ${yardstick}: ${figure(theirs, unit)} | ${ratio} | ${goal} |`,
    );
  }
}
