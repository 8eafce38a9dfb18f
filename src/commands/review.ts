// `git gates review`: prints the prompt for a reviewer, and records their findings.
import { committedChange, recordForChange } from '../approval/committed-change.ts';
import { REVIEWS_FOLDER } from '../config/paths.ts';
import type { ReviewPromptJson } from '../findings/json/modes.ts';
import { typedPath } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { count, printable } from '../lib/text.ts';
import { judgeReviews, modeOfChanges, readFindingsFile, reviewPrompt } from '../modes/index.ts';
import { formatFindings } from '../output/findings.ts';
import { marks, print, printJson } from '../output/terminal.ts';
import { readingGuide } from '../verdict/guide.ts';
import { guideMarkdown } from '../verdict/guide-format.ts';
import { judge } from '../verdict/verdict.ts';
import { type Command, command, commandGroup, jsonOption, requireText } from './command.ts';

const printPrompt = command({
  usage: 'prompt',
  summary: 'Print the plan, the diff and the edited tests for a reviewer with a fresh context',
  options: (parser) => parser.option('json', jsonOption),
  async run({ json }) {
    const { repo, branchState, content } = committedChange('review');
    const { findings } = await judge(repo, branchState, { evidence: 'stored', quiet: true });
    const guide = guideMarkdown(readingGuide(repo, branchState, findings), '###');
    const prompt = reviewPrompt(repo, branchState, content, guide);
    if (json) printJson<ReviewPromptJson>({ content, prompt });
    else print(prompt);
    return 0;
  },
});

const record = command({
  usage: 'record <file>',
  summary: "Commit a reviewer's findings, bound to the content reviewed",
  options: (parser) =>
    parser
      .positional('file', { type: 'string', demandOption: true, describe: 'The findings, as JSON' })
      .option('reviewer', {
        type: 'string',
        requiresArg: true,
        describe: "Who reviewed; by default the file's `reviewer`",
      }),
  run(options) {
    const { findings, summary, ...said } = readFindingsFile(typedPath(options.file), options.file);
    const reviewer = options.reviewer === undefined ? said.reviewer : requireText(options.reviewer, '--reviewer');
    if (!reviewer) {
      throw new GatesError(
        `${options.file} names no reviewer, so nothing was recorded`,
        'Add "reviewer" to the file, or run this again with --reviewer NAME',
      );
    }
    const work = committedChange('review');
    const { branchState, content } = work;
    if (said.content && !content.startsWith(said.content)) {
      throw new GatesError(
        `${options.file} is a review of other content: the change was edited since, so nothing was recorded`,
        'Give the reviewer the change as it is now: git gates review prompt',
      );
    }
    const review = recordForChange(work, { kind: 'review', folder: REVIEWS_FOLDER }, { reviewer, summary, findings });
    print(`${marks.pass} Recorded ${count(findings.length, 'finding')} by ${printable(reviewer)} as ${review.id}`);

    const reviews = [...branchState.reviews, review];
    const open = judgeReviews(modeOfChanges(branchState).mode, reviews, content);
    if (open.length > 0 && branchState.policy.modes.enforce) print(`\nOpen on this content:\n${formatFindings(open)}`);
    else if (open.length > 0) print(`${marks.note} modes.enforce is off, so no finding of a review blocks a push`);
    return 0;
  },
});

export const reviewCommand: Command = commandGroup('review', 'Ask for a review, or record one: review prompt, record', [
  printPrompt,
  record,
]);
