// Which language a path is in, and which files are worth parsing.

/** The languages that tree-sitter reads. The build bundles the grammar of each. */
export const GRAMMARS = ['python', 'go', 'rust', 'java', 'c-sharp', 'ruby'] as const;

export type Grammar = (typeof GRAMMARS)[number];
/** Babel reads `javascript`, which stands for TypeScript too. */
export type SourceLanguage = Grammar | 'javascript';

const ENDINGS: Record<SourceLanguage, string[]> = {
  javascript: ['.js', '.jsx', '.mjs', '.cjs', '.ts', '.tsx', '.mts', '.cts'],
  python: ['.py', '.pyi'],
  go: ['.go'],
  rust: ['.rs'],
  java: ['.java'],
  'c-sharp': ['.cs'],
  ruby: ['.rb', '.rake'],
};

export function languageOf(path: string): SourceLanguage | undefined {
  const ending = path.slice(path.lastIndexOf('.'));
  return (Object.keys(ENDINGS) as SourceLanguage[]).find((language) => ENDINGS[language].includes(ending));
}

export type Unreadable = 'too large' | 'binary' | 'minified' | 'not valid syntax';

export const MOST_SOURCE_BYTES = 1_000_000;
const MOST_AVERAGE_LINE_LENGTH = 500;
/** A short file costs nothing to parse, however long its lines. */
const LEAST_MINIFIED_LENGTH = 5000;

/** Why a text is not given to a parser, if there is a reason. */
export function whyNotSource(text: string): Unreadable | undefined {
  if (text.length > MOST_SOURCE_BYTES) return 'too large';
  if (text.includes('\0')) return 'binary';
  if (text.length < LEAST_MINIFIED_LENGTH) return undefined;
  return text.length / text.split('\n').length > MOST_AVERAGE_LINE_LENGTH ? 'minified' : undefined;
}
