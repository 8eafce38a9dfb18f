// Which test a snapshot file belongs to.
import { basename, dirname } from 'node:path/posix';
import { isCollectedTest } from '../../lib/test-paths.ts';

const SNAPSHOT_FOLDER = /(^|\/)(__snapshots__|__image_snapshots__|snapshots|testdata|[^/]+-snapshots)\/.*/;

/** The test's path where it follows from the snapshot's, as with Jest, Node and Playwright. */
export const testBeside = (snapshot: string) =>
  snapshot.replace(/-snapshots\/.*|\.(snap|snapshot)$/, '').replace(/(__snapshots__|snapshots)\//, '');

export function isSnapshotOf(snapshot: string, test: string): boolean {
  // Rust keeps tests inside source files.
  if (!isCollectedTest(test) && !(test.endsWith('.rs') && snapshot.endsWith('.snap'))) return false;
  if (test === testBeside(snapshot)) return true;
  const folder = dirname(snapshot.replace(SNAPSHOT_FOLDER, '$1snapshot'));
  if (dirname(test) !== folder || isCollectedTest(testBeside(snapshot))) return false;
  // Go's golden files are named freely, and belong to the package.
  if (test.endsWith('.go')) return snapshot.endsWith('.golden');
  const stem = basename(test).replace(/\.\w+$/, '');
  return snapshot.split(/\/|\.|__/).includes(stem);
}
