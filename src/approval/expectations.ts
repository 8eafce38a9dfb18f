// The old and the new expectation of a test file that waits for a person.
import { printableLines } from '../lib/text.ts';
import type { Item } from './waiting.ts';

/** Safe to show, and not yet coloured. */
export function expectationLines({ tests }: Item): string[] {
  const details = new Set(tests.map(({ detail }) => detail).filter(Boolean));
  return details.size > 0 ? printableLines([...details].join('\n')).split('\n') : [];
}
