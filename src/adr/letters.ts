/**
 * The letters of most scripts, for a character class with the `i` flag. Each pattern that used `\p{L}` would take
 * over a millisecond to compile, which every commit would pay.
 */
export const LETTER = 'a-z\\u00c0-\\u02af\\u0370-\\u1fff\\u3005\\u3041-\\u30fa\\u30fc\\u3400-\\ud7af';
