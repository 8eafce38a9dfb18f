// Matches each test before a change to its version after it, across renames, moves and rewrites.
import { groupBy } from '../../lib/grouping.ts';
import { fullName, type TestCase, unformatted } from './inventory.ts';

/** Ways to recognise a test, the surest first. */
const IDENTITIES: ((test: TestCase) => string[])[] = [
  ({ path, scope, body }) => [path, fullName(scope), unformatted(body)],
  ({ scope, body }) => [scope.name, unformatted(body)],
  ({ path, scope }) => [path, fullName(scope)],
  ({ body }) => [unformatted(body)],
  ({ scope }) => [fullName(scope)],
  ({ path, scope }) => [path, scope.name],
];

/** How much of a test must be found in a new one for that to be its rewritten version. Replay judges the rewrite. */
const REWRITTEN = 0.6;
/** Tests of one file share most identifiers. Their inputs and expected values tell them apart. */
const LITERAL_WEIGHT = 3;
/** Comparing every old test with every new one would take quadratic time. */
const MOST_CANDIDATES = 24;

export function pairTests(before: readonly TestCase[], after: readonly TestCase[]) {
  const successors = new Map<TestCase, TestCase>();
  const taken = new Set<TestCase>();
  const pair = (old: TestCase, now: TestCase | undefined) => {
    if (!now || successors.has(old) || taken.has(now)) return;
    successors.set(old, now);
    taken.add(now);
  };
  const missing = () => before.filter((test) => !successors.has(test));
  const added = () => after.filter((test) => !taken.has(test));

  for (const identity of IDENTITIES) {
    const keyOf = (test: TestCase) => identity(test).join('\0');
    const candidates = groupBy(added().reverse(), keyOf);
    for (const old of missing()) pair(old, candidates.get(keyOf(old))?.pop());
    if (successors.size === before.length) return { successors, added: added() };
  }
  for (const { old, now } of likelyRewrites(missing().map(withWords), added().map(withWords))) pair(old, now);
  return { successors, added: added() };
}

interface Words {
  test: TestCase;
  name: Set<string>;
  code: Set<string>;
}

/** The most similar first. An old test is compared with the one in its place, and those that share its rarest words. */
function likelyRewrites(missing: readonly Words[], added: readonly Words[]) {
  const uses = added.flatMap((now) => [...now.name, ...now.code].map((word) => ({ word, now })));
  const usesByWord = groupBy(uses, ({ word }) => word);
  const addedByPath = groupBy(added.toReversed(), ({ test }) => test.path);
  const rewrites = [];
  for (const old of missing) {
    const sharers = [...old.name, ...old.code].map((word) => usesByWord.get(word) ?? []);
    const inItsPlace = addedByPath.get(old.test.path)?.pop();
    const candidates = new Set(inItsPlace ? [inItsPlace] : []);
    for (const group of sharers.sort((a, b) => a.length - b.length)) {
      for (const { now } of group.slice(0, MOST_CANDIDATES - candidates.size)) candidates.add(now);
    }
    for (const now of candidates) {
      const code = shareFound(old.code, now.code);
      const score = code + (shareFound(old.name, now.name) + shareFound(now.name, old.name)) / 2;
      if (code >= REWRITTEN || score >= 1) rewrites.push({ old: old.test, now: now.test, score });
    }
  }
  return rewrites.sort((a, b) => b.score - a.score);
}

function withWords(test: TestCase): Words {
  const spaced = test.scope.name.replace(/(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase();
  const name = new Set(spaced.match(/[\p{L}\d]+/gu));
  name.delete('test');
  const tokens = test.body.match(/"[^"\n]*"|'[^'\n]*'|`[^`\n]*`|[\p{L}\w]+(?:\.\d+)?/gu) ?? [];
  const code = new Set(tokens.map(unformatted));
  code.delete('""');
  return { test, name, code };
}

function shareFound(words: ReadonlySet<string>, within: ReadonlySet<string>): number {
  let found = 0;
  let all = 0;
  for (const word of words) {
    const weight = /^["\d]/.test(word) ? LITERAL_WEIGHT : 1;
    all += weight;
    if (within.has(word)) found += weight;
  }
  return all && found / all;
}
