// Shrinks a source map to files and lines, which is all that a crash report prints.

const DIGITS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';
/** A number in base-64 VLQ: digits of 32 and above say that another follows. */
const NUMBER = /[g-z\d+/]*[A-Za-f]/g;
const ZERO = 'A';

export function withLinesOnly(json) {
  const map = JSON.parse(json);
  return JSON.stringify({ ...map, names: [], mappings: map.mappings.split(';').map(thinLine).join(';') });
}

/** Each segment holds steps from the one before: in the bundle's column, then in the source's file, line and column. */
function thinLine(segments) {
  const kept = [];
  let columns = 0;
  for (const segment of segments.split(',').filter(Boolean)) {
    const [column, file, line] = segment.match(NUMBER);
    columns += decode(column);
    if (kept.length > 0 && file === ZERO && line === ZERO) continue;
    kept.push(encode(columns) + (file === undefined ? '' : file + line + ZERO));
    columns = 0;
  }
  return kept.join(',');
}

// A column only moves forward, so the lowest bit, which is the sign, is always 0.
const decode = (digits) => [...digits].reduceRight((sum, digit) => sum * 32 + (DIGITS.indexOf(digit) % 32), 0) / 2;

function encode(step) {
  let digits = '';
  let rest = step * 2;
  for (; rest >= 32; rest >>= 5) digits += DIGITS[32 + (rest % 32)];
  return digits + DIGITS[rest];
}
