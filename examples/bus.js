// Wildcards, a queue group and request/reply. Run it with `node examples/bus.js`.
import { Bus } from 'coppice/bus';

const bus = new Bus();

bus.tap('order.>', (_, { subject }) => console.log(`saw ${subject}`));
for (const packer of ['ann', 'bob']) {
  bus.subscribe('order.*.placed', ({ item }) => console.log(`${packer} packs ${item}`), { queue: 'packers' });
}
bus.serve('price.get', (item) => item.length);

bus.publish('order.7.placed', { item: 'tea' });
bus.publish('order.8.placed', { item: 'rice' });
console.log(`tea costs ${await bus.request('price.get', 'tea')}`);
await bus.request('stock.get', 'tea').catch((error) => console.log(error.code));

await bus.drain();
