// The terminal picker of `git gates approve`. @clack/core reads the keys and redraws; this file holds the state and the layout.

import type { Key } from 'node:readline';
import { GatesError } from '../lib/error.ts';
import { library } from '../lib/library.ts';
import { count, printable } from '../lib/text.ts';
import { widthOf } from '../lib/width.ts';
import { colour } from '../output/terminal.ts';
import { type Answer, acceptAll } from './answer.ts';
import { GROUP_TITLES, type Group } from './groups.ts';
import {
  byGroup,
  clipped,
  colouredCounts,
  detailLines,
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

interface Screen {
  columns: number;
  rows: number;
}

const BOXES = { accept: colour.green('[✔]'), decline: colour.red('[✖]'), none: '[ ]', mixed: colour.yellow('[~]') };
const LIST_KEYS = ['y accept', 'n decline', 'a accept all', 'd diff', 'enter record', '↑↓←→ move', 'q quit'];
const DIFF_KEYS = ['y accept', 'n decline', '↑↓ space scroll', '←→ other file', 'd back'];
/** The lines of the list's frame that are not rows, and one for the shell's prompt. */
const LIST_MARGIN = 9;
const DIFF_MARGIN = 6;

/** Asks on the terminal. Ctrl-C cancels the command. */
export async function runPicker(waiting: Waiting): Promise<Answer> {
  const { Prompt, isCancel, settings } = library('@clack/core');
  // Escape only leaves the diff.
  settings.aliases.delete('escape');
  const output = process.stderr;
  const screen = () => ({ columns: output.columns || 80, rows: output.rows || 24 });
  const picker = new Picker(waiting, screen, (item) => detailLines(waiting, item));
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
  if (isCancel(await prompt.prompt())) throw new GatesError('Cancelled. Nothing was recorded.');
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
  private formatter: { columns: number; format: (item: Item) => string } | undefined;

  constructor(waiting: Waiting, screen: () => Screen, detailOf: (item: Item) => string[]) {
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
    return { accepted: marked('accept'), declined: marked('decline') };
  }

  press({ name, ctrl }: Key): void {
    this.notice = '';
    if (ctrl) this.outcome = name === 'c' || name === 'd' ? 'quit' : undefined;
    else if (this.pager) this.pressInDiff(this.pager, name);
    else this.pressInList(name);
  }

  private pressInList(key: string | undefined): void {
    const rows = this.rows();
    const row = rows[this.cursor];
    if (!row) return;
    const step = stepFor(key, this.listHeight());
    if (step !== undefined) this.cursor = clamp(this.cursor + step, rows.length - 1);
    else if (key === 'y' || key === 'n') {
      this.mark(row.items, key === 'y' ? 'accept' : 'decline');
      const next = rows.findIndex((other, index) => index > this.cursor && (row.item || !other.item));
      // After a group's last file comes the next group's first, so that one key too many never marks a whole group.
      if (next >= 0) this.cursor = row.item && rows[next + 1]?.item && !rows[next]?.item ? next + 1 : next;
    } else if (key === 'space') this.mark(row.items, this.markOf(row.items) === 'accept' ? undefined : 'accept');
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
      this.mark([pager.item], key === 'y' ? 'accept' : 'decline');
      this.openDiff(items[index + 1]);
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
    const rest = acceptAll(this.waiting).accepted.filter(
      (item) => !this.marks.has(item) && item.declined === undefined,
    );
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
    const tally = `${accepted.length} accepted, ${declined.length} declined, ${left} left waiting`;
    return [
      this.title(),
      more(this.top, '↑'),
      ...rows.slice(this.top, this.top + height).map((row, index) => this.line(row, this.top + index, width)),
      more(rows.length - this.top - height, '↓'),
      ...this.about(rows[this.cursor], width),
      this.notice ? colour.yellow(clipped(this.notice, width)) : clipped(tally, width),
      keyHelp(LIST_KEYS, width),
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
      below > 0 ? colour.yellow(`↓ ${count(below, 'more line')}`) : '',
      keyHelp(DIFF_KEYS, width),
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

function diffColour(line: string): (text: string) => string {
  if (line.startsWith('+')) return colour.green;
  if (line.startsWith('-')) return colour.red;
  return line.startsWith('@@') ? colour.cyan : String;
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
