// `git gates agent`: the hooks that coding agents call, and the log of what they were told about ADRs.
import { readNotices, saveNotice } from '../adr/notices.ts';
import { runHook } from '../agents/hook.ts';
import type { NoticesJson } from '../findings/json/agent.ts';
import { openRepo } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { count, printable } from '../lib/text.ts';
import { colour, marks, print, printJson } from '../output/terminal.ts';
import { AGENTS } from '../vendors/index.ts';
import type { HookEvent } from '../vendors/vendor.ts';
import { type Command, command, commandGroup, jsonOption } from './command.ts';

const EVENTS: Record<HookEvent, string> = {
  start: 'Hook: give a new session the ADR summary and the approved scope',
  tool: 'Hook: check a tool call before it runs',
  plan: 'Hook: save a plan that was accepted in plan mode',
  stop: 'Hook: run the checks before the agent stops',
};

const hookCommands = Object.entries(EVENTS).map(([event, summary]) =>
  command({
    usage: `${event} [vendor]`,
    summary,
    options: (parser) => parser.positional('vendor', { choices: AGENTS, default: AGENTS[0] }),
    run: ({ vendor }) => runHook(event as HookEvent, vendor),
  }),
);

const notices = command({
  usage: 'notices',
  summary: 'List what agents were told when they read ADRs',
  options: (parser) => parser.option('json', jsonOption),
  run({ json }) {
    const notices = readNotices(openRepo());
    if (json) {
      printJson<NoticesJson>({ notices: notices.map(({ version: _, ...notice }) => notice) });
      return 0;
    }
    for (const { id, at, wrong, text } of notices) {
      print(
        `${printable(id)}  ${colour.dim(printable(at.slice(0, 10)))}  ${wrong ? '[wrong] ' : ''}${printable(text)}`,
      );
    }
    const tally = `${count(notices.length, 'notice')}, ${notices.filter(({ wrong }) => wrong).length} marked wrong`;
    print(notices.length > 0 ? `${tally}. To mark one: git gates agent wrong ID` : 'No notice has been logged.');
    return 0;
  },
});

const wrong = command({
  usage: 'wrong <id>',
  summary: 'Mark a notice as wrong',
  options: (parser) =>
    parser
      .positional('id', { type: 'string', demandOption: true })
      .option('undo', { type: 'boolean', describe: 'Remove the mark' }),
  run({ id, undo }) {
    const repo = openRepo();
    const notice = readNotices(repo).find((logged) => logged.id === id.trim().toLowerCase());
    if (!notice) throw new GatesError(`There is no notice ${id}`, 'See them all: git gates agent notices');
    saveNotice(repo, { ...notice, wrong: !undo });
    print(`${marks.pass} ${undo ? 'No longer marked' : 'Marked'} wrong: ${printable(notice.text)}`);
    return 0;
  },
});

export const agentCommand: Command = commandGroup('agent', 'Hooks for coding agents, and their notices', [
  notices,
  wrong,
  ...hookCommands,
]);
