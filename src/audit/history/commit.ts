// A commit as the audit sees it, and how to read one from its raw object.
export interface HistoryCommit {
  id: string;
  tree: string;
  parents: string[];
  /** `Name <address>`. */
  author: string;
  /** When it was committed, in seconds since 1970; 0 where the commit does not say. */
  time: number;
  /** As it is stored, up to any NUL. */
  message: string;
}

const LATEST_TIME = 253_402_300_799;

/** A copy of a slice. V8 keeps a whole string in memory for as long as any slice of it is in use. */
export const detached = (slice: string): string => ` ${slice}`.slice(1);

export function timeOf(digits = ''): number {
  return Number(digits) <= LATEST_TIME ? Number(digits) : 0;
}

/** Reads a commit object as git would. Whatever its bytes, it gives a commit. */
export function parseCommit(id: string, object: Buffer): HistoryCommit {
  const [text = ''] = decode(object).split('\0', 1);
  const blankLine = text.indexOf('\n\n');
  const headers = blankLine < 0 ? text : text.slice(0, blankLine);
  const [, name = '', address = ''] = /\nauthor ([^<\n]*)<([^>\n]*)>/.exec(headers) ?? [];
  return {
    id,
    tree: headers.slice('tree '.length, 'tree '.length + id.length),
    parents: /^tree \w+((?:\nparent \w+)*)/.exec(headers)?.[1]?.split('\nparent ').slice(1) ?? [],
    author: `${name.trimEnd()} <${address}>`,
    time: timeOf(/\ncommitter [^\n]*> *(\d+) +[+-]\d/.exec(headers)?.[1]),
    message: blankLine < 0 ? '' : text.slice(blankLine + 2),
  };
}

function decode(object: Buffer): string {
  const headers = object.toString('latin1', 0, object.indexOf('\n\n'));
  const encoding = /\nencoding (.+)/.exec(headers)?.[1];
  try {
    return encoding ? new TextDecoder(encoding).decode(object) : object.toString();
  } catch {
    return object.toString();
  }
}
