export interface Commit {
  id: string;
  tree: string;
  parents: string[];
  /** `Name <address>`. */
  author: string;
  /** When it was committed, in seconds since 1970; 0 where the commit does not say. */
  time: number;
  /** As git shows it: whole lines, with no blank ones around them. */
  message: string;
}

const LATEST_TIME = 253_402_300_799;

/** Reads a commit object as it is stored. Whatever its bytes, it gives a commit. */
export function parseCommit(id: string, object: Buffer): Commit {
  const blankLine = object.indexOf('\n\n');
  const headersEnd = blankLine < 0 ? object.length : blankLine + 1;
  let headers = object.toString('utf8', 0, headersEnd);
  let message = object.toString('utf8', headersEnd + 1);
  const decoder = decoderFor(header(headers, '\nencoding '));
  if (decoder) {
    headers = decoder.decode(object.subarray(0, headersEnd));
    message = decoder.decode(object.subarray(headersEnd + 1));
  }

  const parents: string[] = [];
  for (let at = 'tree \n'.length + id.length; headers.startsWith('parent ', at); at += 'parent \n'.length + id.length) {
    parents.push(headers.slice(at + 'parent '.length, at + 'parent '.length + id.length));
  }
  const author = header(headers, '\nauthor ');
  const committer = header(headers, '\ncommitter ');
  const time = Number.parseInt(committer.slice(committer.lastIndexOf('>') + 1), 10);
  return {
    id,
    tree: header(headers, 'tree '),
    parents,
    author: author.slice(0, author.lastIndexOf('>') + 1) || author,
    time: time > 0 && time <= LATEST_TIME ? time : 0,
    message,
  };
}

function header(headers: string, opening: string): string {
  const start = headers.indexOf(opening);
  return start < 0 ? '' : headers.slice(start + opening.length, headers.indexOf('\n', start + 1));
}

function decoderFor(encoding: string) {
  try {
    // The headers are ASCII whatever the commit says, so UTF-16 cannot be true.
    return encoding === '' || /^(utf-?16|ucs|unicode)/i.test(encoding) ? undefined : new TextDecoder(encoding);
  } catch {
    return undefined;
  }
}
