// Matches paths and branch names against the globs of the config and of plans.
// A regular expression would backtrack on `*a*a*a*a*b`, so a glob is compiled to a state machine.
import { once } from '../lib/grouping.ts';

export type Matcher = (path: string) => boolean;

/** Only `*`, `**` and `{a,b}` are patterns, so that `app/[id]/page.tsx` names one file. */
export function isPattern(path: string): boolean {
  return path.includes('*') || /\{[^{},]*,[^{}]*\}/.test(path);
}

/** A trailing `/` matches everything in the folder. Paths are compared in NFC, case-sensitively. */
export function compileGlob(glob: string): Matcher {
  const matches = compileNormalised(glob.normalize('NFC'));
  return (path) => matches(path.normalize('NFC'));
}

/** Matches a path that matches any of the globs, unless it matches one that starts with `!`. */
export function compileGlobs(globs: readonly string[]): Matcher {
  const included = globs.filter((glob) => !glob.startsWith('!')).map(compileGlob);
  const excluded = globs.filter((glob) => glob.startsWith('!')).map((glob) => compileGlob(glob.slice(1)));
  // A list of exclusions alone would match nothing, and so turn a gate off.
  const includesAll = included.length === 0 && excluded.length > 0;
  return (path) =>
    (includesAll || included.some((matches) => matches(path))) && !excluded.some((matches) => matches(path));
}

function compileNormalised(written: string): Matcher {
  if (written === '**') return () => true;
  if (!isPattern(written)) {
    return written.endsWith('/') ? (path) => path.startsWith(written) : (path) => path === written;
  }
  const glob = written.replace(/^(?:\.\/)+/, '').replace(/\/$/, '/**');
  const automaton = once(() => automatonOf(stepsOf(glob)));
  // Most paths differ in the plain text at either end of the glob, which is far quicker to compare.
  const prefix = glob.slice(0, glob.search(/[*{]/));
  const suffix = glob.slice(Math.max(...['*', '}', '/'].map((mark) => glob.lastIndexOf(mark))) + 1);
  return (path) => path.startsWith(prefix) && path.endsWith(suffix) && automaton()(path);
}

/** One character, wildcard or brace of a glob. */
interface Step {
  /** Whether the step consumes this character. */
  accepts?: (character: string) => boolean;
  /** A wildcard stays on its step after a character; any other step moves to the next. */
  repeats?: boolean;
  /** The steps that can be reached from here without consuming a character. */
  jumps: number[];
  /** `a/*` does not match `a/`. */
  needsCharacter?: boolean;
  /** The wildcard stands for whole folders, so only a `/` leads on to the next step. */
  endsAtSlash?: boolean;
}

function stepsOf(glob: string): Step[] {
  const tokens = glob.match(/\*+|\{[^{},]\.\.[^{},]\}|./gsu) ?? [];
  const steps = tokens.map((_, index) => stepAt(tokens, index));
  // Each open group is the index of its `{`, then those of its commas. Braces with no comma stay plain text.
  const groups: number[][] = [];
  for (const [index, token] of tokens.entries()) {
    if (token === '{') groups.push([index]);
    if (token === ',') groups.at(-1)?.push(index);
    const [open = 0, ...commas] = (token === '}' && groups.pop()) || [];
    if (commas.length === 0) continue;
    steps[open] = { jumps: [open, ...commas].map((separator) => separator + 1) };
    for (const end of [...commas, index]) steps[end] = { jumps: [index + 1] };
    for (const separator of [open, ...commas]) {
      // `**` crosses folders where it is a whole segment of an alternative too.
      const endsSegment = /[/,}]/.test(tokens[separator + 2] ?? '');
      if (tokens[separator + 1] === '**' && endsSegment) steps[separator + 1] = anyText([separator + 2]);
    }
  }
  return steps;
}

const anyText = (jumps: number[]): Step => ({ accepts: () => true, repeats: true, jumps });

function stepAt(tokens: readonly string[], index: number): Step {
  const [before = '/', token = '', after] = [tokens[index - 1], tokens[index], tokens[index + 1]];
  if (token === '**' && before === '/' && (after === undefined || /^[/{},]/.test(after))) {
    // `a/**/b` also matches `a/b`. This step takes the first character of the folders, and the next takes the rest.
    return after === '/' ? { jumps: [index + 2], accepts: () => true } : anyText([index + 1]);
  }
  if (token === '/' && before === '**' && (tokens[index - 2] ?? '/') === '/')
    return { ...anyText([]), endsAtSlash: true };
  if (token.startsWith('*')) {
    return { accepts: (each) => each !== '/', repeats: true, jumps: [index + 1], needsCharacter: before === '/' };
  }
  if (!token.includes('..')) return { accepts: (each) => each === token, jumps: [] };
  const [from = '', to = ''] = token.slice(1, -1).split('..').sort();
  return { accepts: (each) => each >= from && each <= to, jumps: [] };
}

/** The steps that the characters so far can have reached, and the states that further characters are known to lead to. */
interface State {
  reached: number[];
  isMatch: boolean;
  next: Map<string, State>;
}

/** Builds the states lazily: each transition is computed the first time that it is needed, and then cached. */
function automatonOf(steps: readonly Step[]): Matcher {
  const withJumps = (starts: readonly number[], isAtEnd: boolean) => {
    const reached = new Set(starts);
    for (const index of reached) {
      const step = steps[index];
      if (step && !(isAtEnd && step.needsCharacter)) for (const next of step.jumps) reached.add(next);
    }
    return reached;
  };
  const states = new Map<string, State>();
  const stateOf = (starts: number[]): State => {
    const key = [...new Set(starts)].sort((a, b) => a - b).join();
    const state = states.get(key) ?? {
      reached: [...withJumps(starts, false)],
      isMatch: withJumps(starts, true).has(steps.length),
      next: new Map(),
    };
    states.set(key, state);
    return state;
  };
  const advance = (state: State, character: string): State => {
    const next = stateOf(state.reached.flatMap((index) => stepsAfter(steps[index], index, character)));
    state.next.set(character, next);
    return next;
  };
  const start = stateOf([0]);
  return (path) => {
    let state = start;
    for (const character of path) state = state.next.get(character) ?? advance(state, character);
    return path !== '' && state.isMatch;
  };
}

function stepsAfter(step: Step | undefined, index: number, character: string): number[] {
  if (!step?.accepts?.(character)) return [];
  if (!step.repeats) return [index + 1];
  return step.endsAtSlash && character !== '/' ? [index] : [index, index + 1];
}
