// Splits source into nested statements, with comments and strings masked so that no pattern can match inside them.

import type { TestLanguage } from '../lib/test-paths.ts';
import { blank } from './inventory.ts';

export type OutlinedLanguage = Exclude<TestLanguage, 'javascript'>;

export interface Statement {
  /** Where it starts, including its annotations or decorators. */
  start: number;
  /** Where its block opens, or else where it ends. */
  headEnd: number;
  end: number;
  children: Statement[];
}

export interface SourceOutline {
  statements: Statement[];
  /** The text with comments blanked out. Offsets are those of the original. */
  code: string;
  /** `code` with each string replaced by `"___"` of the same length. */
  masked: string;
}

interface Syntax {
  comments: RegExp[];
  strings: RegExp[];
  nest: (masked: string) => Statement[];
}

const LINE_COMMENT = /\/\/.*/;
const BLOCK_COMMENT = /\/\*[\s\S]*?\*\//;
const QUOTED = /"(?:\\[\s\S]|[^"\\\n])*"|'(?:\\[\s\S]|[^'\\\n])*'/;
const NESTED_BRACES = String.raw`\{(?:[^{}\n]|\{(?:[^{}\n]|\{[^{}\n]*\})*\})*\}`;

const SYNTAX: Record<OutlinedLanguage, Syntax> = {
  python: {
    comments: [/#.*/],
    strings: [/"""(?:\\[\s\S]|[^\\])*?"""|'''(?:\\[\s\S]|[^\\])*?'''/, QUOTED],
    nest: nestByIndent,
  },
  go: {
    comments: [LINE_COMMENT, BLOCK_COMMENT],
    strings: [/`[^`]*`/, QUOTED],
    nest: (masked) => nestByBraces(masked, '\n'),
  },
  rust: {
    // Block comments nest.
    comments: [LINE_COMMENT, /\/\*(?:\/\*[\s\S]*?\*\/|(?!\/\*)[\s\S])*?\*\//, BLOCK_COMMENT],
    // A lone quote starts a lifetime.
    strings: [
      /\b[bc]?r(?<hashes>#*)"[\s\S]*?"\k<hashes>/,
      /"(?:\\[\s\S]|[^"\\])*"/,
      /'(?:\\.[^'\n]*|[^'\\]|[\ud800-\udfff]{2})'/,
    ],
    nest: (masked) => nestByBraces(masked, ';'),
  },
  java: {
    comments: [LINE_COMMENT, BLOCK_COMMENT],
    strings: [/"""(?:\\[\s\S]|[^\\])*?"""/, QUOTED],
    nest: (masked) => nestByBraces(masked, ';'),
  },
  csharp: {
    comments: [LINE_COMMENT, BLOCK_COMMENT, /#if\s+false\b[\s\S]*?#(?:endif|else)/, /#.*/],
    strings: [
      /(?<quotes>"{3,})[\s\S]*?\k<quotes>/,
      /@\$?"(?:""|[^"])*"/,
      /\$"(?:\\.|\{\{|\{[^{}\n]*\}|[^"\\\n{])*"/,
      QUOTED,
    ],
    nest: (masked) => nestByBraces(masked, ';'),
  },
  ruby: {
    comments: [/#.*/, /^=begin\b[\s\S]*?^=end\b.*/, /^__END__$[\s\S]*/],
    strings: [
      // The lines of a here document. The line that opens it is code.
      /\n(?<=<<[~-]?['"]?(?<tag>[A-Z_][A-Z_\d]*|(?<=[~-]['"]?)\w+)\b.*\n)[\s\S]*?^[ \t]*\k<tag>\r?$/,
      new RegExp(String.raw`"(?:\\[\s\S]|#${NESTED_BRACES}|#(?!${NESTED_BRACES})|[^"\\#])*"`),
      /'(?:\\[\s\S]|[^'\\])*'/,
      /%(?<![\w)\]]%)[qQwWiIrx]?(?:\((?:\\[\s\S]|\([^()]*\)|[^()\\])*\)|\{(?:\\[\s\S]|\{[^{}]*\}|[^{}\\])*\}|\[(?:\\[\s\S]|\[[^[\]]*\]|[^[\]\\])*\]|(?<mark>[|!/'"])(?:\\[\s\S]|[^\\])*?\k<mark>)/,
      // A slash after an operator, or between a space and a non-space, starts a regular expression.
      /\/(?:(?<=(?:^|[(,=~!|&{[:>?])[ \t]*\/)|(?<=\w \/)(?! ))(?:\\.|[^/\\\n])*\//,
      /\$['"]|\?(?<![\w)\]]\?)['"#()[\]{}]/,
    ],
    nest: nestByIndent,
  },
};

/** Throws a SyntaxError if a string or a bracket is left open. */
export function outline(language: OutlinedLanguage, text: string): SourceOutline {
  const { comments, strings, nest } = SYNTAX[language];
  const anyOf = (patterns: RegExp[]) => patterns.map(({ source }) => source).join('|');
  const token = new RegExp(`(?<comment>${anyOf(comments)})|${anyOf(strings)}|(?<unclosed>"|/[*])`, 'gm');
  let [code, masked] = ['', ''];
  for (const { 0: found, index, groups } of text.matchAll(token)) {
    if (groups?.unclosed) throw new SyntaxError('a string or a comment is not closed');
    const between = text.slice(code.length, index);
    code += between + (groups?.comment ? blank(found) : found);
    masked += between + (groups?.comment ? blank(found) : `"${'_'.repeat(found.length - 2)}"`);
  }
  const rest = text.slice(code.length);
  return { statements: nest(masked + rest), code: code + rest, masked: masked + rest };
}

const unbalanced = () => new SyntaxError('its brackets do not match');

function nestByBraces(masked: string, terminator: ';' | '\n'): Statement[] {
  let position = 0;
  const readBlock = (): Statement[] => {
    const statements: Statement[] = [];
    while (position < masked.length && masked[position] !== '}') {
      if (/\s/.test(masked.charAt(position))) position++;
      else statements.push(readStatement());
    }
    return statements;
  };
  const readStatement = (): Statement => {
    const start = position;
    let children: Statement[] = [];
    let headEnd: number | undefined;
    let depth = 0;
    while (position < masked.length && masked[position] !== '}') {
      const character = masked.charAt(position++);
      if ('(['.includes(character)) depth++;
      else if (')]'.includes(character)) depth--;
      else if (character === '{') {
        if (depth === 0) headEnd ??= position - 1;
        children = children.concat(readBlock());
        if (masked[position++] !== '}') throw unbalanced();
        if (depth === 0 && terminator === ';') break;
      } else if (character === terminator && depth === 0) break;
    }
    if (depth !== 0) throw unbalanced();
    return { start, headEnd: headEnd ?? position, end: position, children };
  };
  const statements = readBlock();
  if (position < masked.length) throw unbalanced();
  return statements;
}

/** Ruby's blocks are read by their indentation too: matching each `end` would take a full parser. */
function nestByIndent(masked: string): Statement[] {
  const top: Statement[] = [];
  const open: { indent: number; statement: Statement }[] = [];
  for (const { start, end, indent } of logicalLines(masked)) {
    while ((open.at(-1)?.indent ?? -1) >= indent) open.pop();
    const statement = { start, headEnd: end, end, children: [] };
    (open.at(-1)?.statement.children ?? top).push(statement);
    for (const parent of open) parent.statement.end = end;
    open.push({ indent, statement });
  }
  return top;
}

/** Joins the lines inside brackets, those after a backslash or a comma, and decorators with what they decorate. */
function* logicalLines(masked: string): Generator<{ start: number; end: number; indent: number }> {
  let first: { start: number; indent: number } | undefined;
  let [depth, isDecorator] = [0, false];
  for (const { 0: line, index } of masked.matchAll(/\S.*/g)) {
    first ??= { start: index, indent: index - masked.lastIndexOf('\n', index) - 1 };
    // In Ruby, `@name = value` is no decorator.
    if (depth === 0) isDecorator = /^@[\w.]+(\(|\s*$)/.test(line);
    depth += (line.match(/[([{]/g)?.length ?? 0) - (line.match(/[)\]}]/g)?.length ?? 0);
    if (depth < 0) throw unbalanced();
    const isContinued =
      isDecorator && /^\s*(@|(async )?def |class )/.test(masked.slice(index + line.length, index + line.length + 500));
    if (depth > 0 || isContinued || /[\\,]$/.test(line.trimEnd())) continue;
    yield { ...first, end: index + line.length };
    first = undefined;
  }
  if (depth > 0) throw unbalanced();
}
