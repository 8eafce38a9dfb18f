// The terminal picker of `git gates approve`. @clack/core reads the keys and redraws; this file holds the state and the layout.

import type { Key } from 'node:readline';
import { GatesError } from '../lib/error.ts';
import { library } from '../lib/library.ts';
import { count, printable } from '../lib/text.ts';
import { widthOf } from '../lib/width.ts';
import { colour } from '../output/terminal.ts';
import { GROUP_TITLES, type Group } from '../verdict/groups.ts';
import { type Answer, acceptAll } from './answer.ts';
import { expectationLines } from './expectations.ts';
import {
  byGroup,
  clipped,
  colouredCounts,
  detailLines,
  diffColour,
  groupSummary,
  headline,
  reasonOf,
  rowFormatter,
} from './view.ts';
import type { Item, Waiting } from './waiting.ts';

type Mark = 'accept' | 'decline';

/** A group's title, or with `item` one line below it. */
interface Row {
  group: Group;
  items: Item[];
  item?: Item;
}

/** The open diff. */
interface Pager {
  item: Item;
  lines: string[];
  top: number;
}

/** A decline whose reason is being typed. No key is a command meanwhile. */
interface Question {
  items: readonly Item[];
  text: string;
  /** Moves on, once it is answered. */
  next: () => void;
}

interface Screen {
  columns: number;
  rows: number;
}

const BOXES = { accept: colour.green('[✔]'), decline: colour.red('[✖]'), none: '[ ]', mixed: colour.yellow('[~]') };
const LIST_KEYS = ['y accept', 'n decline', 'a accept all', 'd diff', 'enter record', '↑↓←→ move', 'q quit'];
const DIFF_KEYS = ['y accept', 'n decline', '↑↓ space scroll', '←→ other file', 'd back'];
const REASON_KEYS = ['enter decline', 'esc go back'];
const REASON_PROMPT = 'Why decline? ';
/** With this on, the terminal marks pasted text, so that a line break in it is not taken for Enter. */
const MARK_PASTES = { on: '\x1b[?2004h', off: '\x1b[?2004l' };
/** The lines of the list's frame that are not rows, and one for the shell's prompt. */
const LIST_MARGIN = 9;
const DIFF_MARGIN = 6;

/** Asks on the terminal. Ctrl-C cancels the command. */
export async function runPicker(waiting: Waiting, defaultReason?: string): Promise<Answer> {
  const { Prompt, isCancel, settings } = library('@clack/core');
  // Escape only leaves the diff.
  settings.aliases.delete('escape');
  const output = process.stderr;
  // A terminal that reports no size, as under `script`, would have every character wrapped.
  for (const stream of [process.stdout, output]) {
    stream.columns ||= 80;
    stream.rows ||= 24;
  }
  const screen = () => ({ columns: output.columns, rows: output.rows });
  const picker = new Picker(waiting, screen, (item) => detailLines(waiting, item), defaultReason);
  class PickerPrompt extends Prompt<undefined> {
    protected override _shouldSubmit = () => picker.outcome === 'record';
  }
  const isOver = () => prompt.state === 'submit' || prompt.state === 'cancel';
  const prompt: PickerPrompt = new PickerPrompt(
    { output, render: () => (isOver() ? picker.title() : picker.frame()) },
    false,
  );
  prompt.on('key', (_, key) => {
    picker.press(key);
    if (picker.outcome === 'quit') prompt.state = 'cancel';
  });
  output.write(MARK_PASTES.on);
  const result = await prompt.prompt().finally(() => output.write(MARK_PASTES.off));
  if (isCancel(result)) throw new GatesError('Cancelled. Nothing was recorded.');
  return picker.answer();
}

export class Picker {
  outcome: 'record' | 'quit' | undefined;
  private readonly waiting: Waiting;
  private readonly screen: () => Screen;
  private readonly detailOf: (item: Item) => string[];
  private readonly groups: [Group, Item[]][];
  private readonly marks = new Map<Item, Mark>();
  private readonly folded = new Set<Group>();
  private cursor = 0;
  private top = 0;
  private pager: Pager | undefined;
  private notice = '';
  private question: Question | undefined;
  private readonly reasons = new Map<Item, string>();
  /** What Enter alone answers: the last reason given. */
  private defaultReason: string;
  private isPasting = false;
  private formatter: { columns: number; format: (item: Item) => string } | undefined;

  constructor(
    waiting: Waiting,
    screen: () => Screen,
    detailOf: (item: Item) => string[],
    defaultReason = 'no reason given',
  ) {
    this.defaultReason = defaultReason;
    this.waiting = waiting;
    this.screen = screen;
    this.detailOf = detailOf;
    this.groups = byGroup(waiting.items);
    // The largest groups start folded, so that the first screen shows every group.
    for (const [group] of this.groups.toSorted(([, a], [, b]) => b.length - a.length)) {
      if (this.rows().length > this.listHeight()) this.folded.add(group);
    }
  }

  answer(): Answer {
    const marked = (mark: Mark) => this.waiting.items.filter((item) => this.marks.get(item) === mark);
    const declined = new Map(marked('decline').map((item) => [item, this.reasons.get(item) ?? '']));
    return { accepted: marked('accept'), declined };
  }

  press(key: Key): void {
    const { name, ctrl } = key;
    this.notice = '';
    if (name === 'paste-start' || name === 'paste-end') this.isPasting = name === 'paste-start';
    else if (ctrl && (name === 'c' || name === 'd')) this.outcome = 'quit';
    else if (this.question) this.pressInQuestion(this.question, key);
    else if (ctrl || this.isPasting) return;
    else if (this.pager) this.pressInDiff(this.pager, name);
    else this.pressInList(name);
  }

  private pressInQuestion(question: Question, { name, sequence = '', ctrl }: Key): void {
    const isLineEnd = name === 'return' || name === 'enter';
    if (isLineEnd && this.isPasting) question.text += ' ';
    else if (isLineEnd) this.decline(question);
    else if (name === 'escape') this.question = undefined;
    else if (name === 'backspace') question.text = [...question.text].slice(0, -1).join('');
    else if (ctrl && name === 'u') question.text = '';
    else if (printable(sequence) === sequence) question.text += sequence;
  }

  /** A group's title accepts no file that was declined before: that takes a key on the file's own row. */
  private acceptable(row: Row): Item[] {
    if (row.item) return row.items;
    const fresh = row.items.filter((item) => item.declined === undefined && this.marks.get(item) !== 'decline');
    if (fresh.length < row.items.length) this.notice = 'Declined files need a y of their own.';
    return fresh;
  }

  private decide(items: readonly Item[], key: 'y' | 'n', next: () => void): void {
    if (key === 'n') {
      this.question = { items, text: '', next };
      return;
    }
    this.mark(items, 'accept');
    next();
  }

  private decline({ items, text, next }: Question): void {
    this.question = undefined;
    this.defaultReason = text.trim() || this.defaultReason;
    for (const item of items) this.reasons.set(item, this.defaultReason);
    this.mark(items, 'decline');
    next();
  }

  /** After a group's last file comes the next group's first, so that one key too many never marks a whole group. */
  private moveOn(rows: readonly Row[], row: Row): void {
    const next = rows.findIndex((other, index) => index > this.cursor && (row.item || !other.item));
    if (next >= 0) this.cursor = row.item && rows[next + 1]?.item && !rows[next]?.item ? next + 1 : next;
  }

  private pressInList(key: string | undefined): void {
    const rows = this.rows();
    const row = rows[this.cursor];
    if (!row) return;
    const step = stepFor(key, this.listHeight());
    if (step !== undefined) this.cursor = clamp(this.cursor + step, rows.length - 1);
    else if (key === 'y' || key === 'n')
      this.decide(key === 'y' ? this.acceptable(row) : row.items, key, () => this.moveOn(rows, row));
    else if (key === 'space') this.toggle(this.acceptable(row));
    else if (key === 'a') this.acceptRest();
    else if (key === 'd') this.openDiff(row.items[0]);
    else if (key === 'right' || key === 'l') this.folded.delete(row.group);
    else if (key === 'left' || key === 'h') {
      this.folded.add(row.group);
      this.cursor = rows.findIndex(({ group }) => group === row.group);
    } else if (key === 'q' || key === 'escape') this.outcome = 'quit';
    else if (key === 'return' && this.marks.size > 0) this.outcome = 'record';
    else if (key === 'return') this.notice = 'Nothing is marked yet: y accepts, n declines, a accepts all.';
  }

  private pressInDiff(pager: Pager, key: string | undefined): void {
    const { items } = this.waiting;
    const index = items.indexOf(pager.item);
    const height = this.screen().rows - DIFF_MARGIN;
    const step = stepFor(key === 'space' ? 'pagedown' : key, height);
    if (step !== undefined) pager.top = clamp(pager.top + step, pager.lines.length - height);
    else if (key === 'y' || key === 'n') {
      this.decide([pager.item], key, () => this.openDiff(items[index + 1]));
    } else if (key === 'right' || key === 'l') this.openDiff(items[index + 1] ?? pager.item);
    else if (key === 'left' || key === 'h') this.openDiff(items[index - 1] ?? pager.item);
    else if (key === 'd' || key === 'q' || key === 'escape' || key === 'return') this.pager = undefined;
  }

  /** With no item, goes back to the list. */
  private openDiff(item: Item | undefined): void {
    const width = this.screen().columns - 1;
    const paint = (line: string) => (item?.diff ? diffColour(line) : String);
    // Long lines are wrapped, because what is cut off would be approved unseen.
    const linesOf = (line: string) => wrapped(line, width).map(paint(line));
    this.pager = item && { item, lines: this.detailOf(item).flatMap(linesOf), top: 0 };
    if (item) this.cursor = this.rows().findLastIndex((row) => row.items.includes(item));
  }

  /** Leaves what the person has declined, now or before, and what must be picked one by one. */
  private acceptRest(): void {
    const rest = acceptAll(this.waiting).accepted.filter((item) => !this.marks.has(item));
    this.mark(rest, 'accept');
    const left = this.waiting.items.length - this.marks.size;
    if (left > 0) this.notice = 'Suggested, untracked and earlier declined files need a y of their own.';
  }

  private mark(items: readonly Item[], mark: Mark | undefined): void {
    for (const item of items) {
      if (mark) this.marks.set(item, mark);
      else this.marks.delete(item);
    }
    // Ticking a suggestion accepts its plan too, unless the person has declined that.
    const plans = new Set(mark === 'accept' ? items.map(({ plan }) => plan) : []);
    for (const item of this.waiting.items) {
      if (item.group === 'plan' && plans.has(item.plan) && !this.marks.has(item)) this.marks.set(item, 'accept');
    }
  }

  private toggle(items: readonly Item[]): void {
    this.mark(items, this.markOf(items) === 'accept' ? undefined : 'accept');
  }

  private markOf(items: readonly Item[]): keyof typeof BOXES {
    const marks = new Set(items.map((item) => this.marks.get(item) ?? 'none'));
    return marks.size > 1 ? 'mixed' : ([...marks][0] ?? 'none');
  }

  private rows(): Row[] {
    return this.groups.flatMap(([group, items]) => [
      { group, items },
      ...(this.folded.has(group) ? [] : items.map((item) => ({ group, items: [item], item }))),
    ]);
  }

  private listHeight(): number {
    return Math.max(3, this.screen().rows - LIST_MARGIN);
  }

  title(): string {
    return colour.bold(clipped(headline(this.waiting), this.screen().columns - 1));
  }

  frame(): string {
    const width = this.screen().columns - 1;
    return (this.pager ? this.diffFrame(this.pager, width) : this.listFrame(width)).join('\n');
  }

  private listFrame(width: number): string[] {
    const rows = this.rows();
    const height = this.listHeight();
    this.top = clamp(Math.min(Math.max(this.top, this.cursor - height + 1), this.cursor), rows.length - height);
    const more = (amount: number, arrow: string) => (amount > 0 ? colour.dim(`  ${arrow} ${amount} more`) : '');
    const { accepted, declined } = this.answer();
    const left = this.waiting.items.length - this.marks.size;
    const tally = `${accepted.length} accepted, ${declined.size} declined, ${left} left waiting`;
    return [
      this.title(),
      more(this.top, '↑'),
      ...rows.slice(this.top, this.top + height).map((row, index) => this.line(row, this.top + index, width)),
      more(rows.length - this.top - height, '↓'),
      ...this.about(rows[this.cursor], width),
      ...this.expectations(rows[this.cursor], height - rows.length, width),
      ...this.footer(
        this.notice ? colour.yellow(clipped(this.notice, width)) : clipped(tally, width),
        LIST_KEYS,
        width,
      ),
    ];
  }

  private line({ group, items, item }: Row, index: number, width: number): string {
    const pointer = index === this.cursor ? colour.cyan('❯') : ' ';
    const box = BOXES[this.markOf(items)];
    if (this.formatter?.columns !== width) {
      this.formatter = { columns: width, format: rowFormatter(this.waiting.items, width - 8) };
    }
    if (item) return `${pointer}   ${box} ${this.formatter.format(item)}`;
    const title = clipped(`${this.folded.has(group) ? '▸' : '▾'} ${GROUP_TITLES[group]}`, width - 6);
    const summary = clipped(groupSummary(group, items), width - 8 - widthOf(title));
    return `${pointer} ${box} ${colour.bold(title)}${summary && `  ${colouredCounts(summary)}`}`;
  }

  /** What the tests under the cursor expected and now expect, in the lines that the list leaves free. */
  private expectations(row: Row | undefined, room: number, width: number): string[] {
    const lines = (row?.items ?? []).flatMap(expectationLines).slice(0, Math.max(0, room));
    return lines.map((line) => diffColour(line)(clipped(line, width)));
  }

  /** Two lines on the row under the cursor, with what its own line had no room for. */
  private about(row: Row | undefined, width: number): string[] {
    const items = row?.items ?? [];
    const folders = new Set(items.map(({ path }) => printable(path.replace(/[^/]*\/?$/, '') || './')));
    const reasons = new Set(items.map(reasonOf).filter(Boolean));
    const [only] = items.length === 1 ? items : [];
    const place = only
      ? clipped(printable(only.path), width, 'start')
      : clipped(`In ${[...folders].join(', ')}`, width);
    return [colour.dim(place), colour.dim(clipped([...reasons].join('; '), width))];
  }

  private diffFrame({ item, lines, top }: Pager, width: number): string[] {
    const { items } = this.waiting;
    const height = this.screen().rows - DIFF_MARGIN;
    const position = `  ${items.indexOf(item) + 1} of ${items.length}`;
    const below = lines.length - top - height;
    const path = clipped(printable(item.path), width - 4 - position.length, 'start');
    return [
      `${BOXES[this.markOf([item])]} ${colour.bold(path)}${colour.dim(position)}`,
      colour.dim(clipped(reasonOf(item), width)),
      ...lines.slice(top, top + height),
      ...this.footer(below > 0 ? colour.yellow(`↓ ${count(below, 'more line')}`) : '', DIFF_KEYS, width),
    ];
  }

  /** The last two lines of a frame. The question for a reason takes their place. */
  private footer(status: string, keys: readonly string[], width: number): string[] {
    if (!this.question) return [status, keyHelp(keys, width)];
    const room = width - REASON_PROMPT.length - 1;
    const typed = clipped(printable(this.question.text), room, 'start');
    const placeholder = typed ? '' : colour.dim(clipped(printable(this.defaultReason), room));
    return [
      `${colour.bold(REASON_PROMPT)}${typed}▏${placeholder}`,
      keyHelp([...REASON_KEYS, 'the agent reads this'], width),
    ];
  }
}

/** How far a key moves the cursor, if it is a key for that. */
function stepFor(key: string | undefined, page: number): number | undefined {
  const far = Number.MAX_SAFE_INTEGER;
  const steps = { up: -1, k: -1, down: 1, j: 1, pageup: -page, pagedown: page, home: -far, end: far };
  return new Map(Object.entries(steps)).get(key ?? '');
}

const clamp = (value: number, highest: number) => Math.max(0, Math.min(value, highest));

function keyHelp(keys: readonly string[], width: number): string {
  return colour.dim(clipped(keys.join('  '), width));
}

function wrapped(line: string, width: number): string[] {
  if (widthOf(line) <= width) return [line];
  const lines: string[] = [];
  let [text, used] = ['', 0];
  for (const character of line) {
    if (used + widthOf(character) > width) {
      lines.push(text);
      [text, used] = ['', 0];
    }
    text += character;
    used += widthOf(character);
  }
  return [...lines, text];
}
