import type { Report } from '../report.ts';

/** One commit, plan or waiver a line, so that a long report is never held whole and `grep` can read it. */
export function* jsonReport({ commits, plans, waivers, ...summary }: Report): Generator<string> {
  yield JSON.stringify({ version: 1, ...summary }, null, 2).slice(0, -'\n}'.length);
  for (const [name, items] of Object.entries({ commits, plans, waivers })) {
    yield `,\n  "${name}": [`;
    let separator = '';
    for (const item of items) {
      yield `${separator}\n    ${JSON.stringify(item)}`;
      separator = ',';
    }
    yield items.length > 0 ? '\n  ]' : ']';
  }
  yield '\n}\n';
}
