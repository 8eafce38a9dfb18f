import { GatesError } from '../report/error.ts';
import { library } from '../shell/library.ts';

export const MAX_ENTRIES = 20_000;
export const MAX_PATH_LENGTH = 1024;

/** Makes a function that expands `{a,b}`, and refuses once it has given out more paths than a plan may hold. */
export function braceExpander(): (path: string, isLiteral: boolean) => string[] {
  let left = MAX_ENTRIES;
  return (path, isLiteral) => {
    const paths = isLiteral || !/\{[^{}]*,/.test(path) ? [path] : expand(path, left + 1);
    left -= paths.length;
    if (left >= 0) return paths;
    throw new GatesError(
      `the plan is over the limit of ${MAX_ENTRIES.toLocaleString('en')} entries after brace expansion`,
      'List folders (src/app/) or patterns (src/**/*.ts) in place of single files.',
    );
  };
}

function expand(path: string, max: number): string[] {
  // With its dots escaped, `{1..9}` stays a name. One character too many is enough to refuse a path later.
  const pattern = path
    .slice(0, MAX_PATH_LENGTH + 1)
    .replaceAll('\\', '/')
    .replaceAll('.', '\\.')
    .replaceAll(', ', ',');
  return library('brace-expansion').expand(pattern, { max, maxLength: max * (MAX_PATH_LENGTH + 1) });
}
