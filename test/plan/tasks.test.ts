import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { reading } from './support.ts';

const FILES = [
  'README.md',
  'api/README.md',
  'api/src/index.ts',
  'api/src/orders/order.service.ts',
  'api/src/price_rules.py',
  'api/src/SharedTypes.ts',
  'docs/TaxPolicy.md',
  'web/src/index.ts',
  'web/src/SharedTypes.ts',
  'web/src/ui/CartView.css',
  'web/src/ui/CartView.tsx',
  'web/src/ui/PriceTag/index.tsx',
];

const CASES: [story: string, plan: string, suggested: string[]][] = [
  ['a name from the code is no file', '- [ ] Add refunds to OrderService', []],
  ['a bullet below a task needs no known verb', '- [ ] Tidy up\n  - Shorten CartView.tsx', ['web/src/ui/CartView.tsx']],
  ['a file that is cited in Japanese is left out', '- [ ] 既存の CartView.tsx を再利用', []],
  ['a sentence may give the folder', '- [ ] Create Badge.tsx in `web/src/ui/`', ['web/src/ui/Badge.tsx']],
  ['so may a heading', '## 2. `api/`\n- [ ] Export it from src/index.ts', ['api/src/index.ts']],
  ['a heading does not move a file that exists', '## `api/`\n- [ ] Edit CartView.tsx', ['web/src/ui/CartView.tsx']],
  ['a new manifest belongs at the root', '- [ ] Create pyproject.toml and helpers.py', ['pyproject.toml']],
  [
    'each new file goes to the package that has its folder',
    '- [ ] Create src/ui/Badge.tsx\n- [ ] Create src/orders/refund.ts\n- [ ] Create src/other.ts',
    ['web/src/ui/Badge.tsx', 'api/src/orders/refund.ts', 'src/other.ts'],
  ],
  ['one folder name is no proof of a package', '- [ ] Create ui/Badge.tsx', ['ui/Badge.tsx']],
];

for (const [story, plan, suggested] of CASES) {
  test(story, () => {
    assert.equal(
      reading(plan, FILES),
      suggested.map((path) => `suggest ${path}`),
    );
  });
}

test("a task's Files block is read whatever its title mentions, unless the title puts the work off", () => {
  const under = (title: string, line = 'Modify: `README.md`') =>
    reading(`# Plan\n### ${title}\n**Files:**\n- ${line}`, FILES);
  for (const title of [
    'U1. Write the API reference',
    'Propagate to read commands',
    'Usage examples',
    'Reuse the parser',
  ])
    assert.equal(under(title), ['modify README.md'], title);
  const unplanned = [under('Future work'), under('API reference (deferred)'), under('References', '`README.md`')];
  assert.not.match(unplanned.join(), 'modify');
});

test('20,000 tasks in 10,000 packages, and long runs of letters, are read to the end', () => {
  const numbers = Array.from({ length: 10_000 }, (_, index) => index);
  const files = numbers.map((n) => `p${n}/src/d${n}/cart_view${n}.ts`);
  const plan = numbers.map((n) => `- [ ] Update cart_view${n}.ts\n- [ ] Create src/d${n}/new.ts`);
  plan.push(...numbers.slice(0, 500).map(() => `- [ ] Update ${'AAa_a'.repeat(15)}- ${'aA'.repeat(900)}`));
  assert.is(reading(plan.join('\n'), files).length, 20_000);
});

test.run();
