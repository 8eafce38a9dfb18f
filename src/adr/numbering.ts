import type { AdrIndex } from './build-index.ts';
import { seriesOf } from './names.ts';
import type { AdrRecord } from './record.ts';

/** One past the highest number in the record's run, padded like its own. */
export function nextNumber({ records, resolver }: AdrIndex, like: AdrRecord): string {
  const highest = records
    .filter(
      (record) =>
        resolver.sequenceOf(record) === resolver.sequenceOf(like) && seriesOf(record.prefix) === seriesOf(like.prefix),
    )
    .reduce((most, { number = '0' }) => Math.max(most, Number.parseInt(number, 10)), 0);
  return String(highest + 1).padStart(/^\d+/.exec(like.number ?? '')?.[0].length ?? 4, '0');
}
