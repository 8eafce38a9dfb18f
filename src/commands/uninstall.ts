// `git gates uninstall`: restores what was there before the install.
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { LOCK_FILES } from '../config/paths.ts';
import { defaultConfig, readWorkingConfig } from '../config/read.ts';
import { commitCommand } from '../git/commit-message.ts';
import { hiddenPlansFolder } from '../install/exclusions.ts';
import { addCommand, describeEdits, labelled, printBlocks, printChanges } from '../install/format.ts';
import { uninstallServer } from '../install/server.ts';
import { uninstall } from '../install/uninstall.ts';
import { hooksPath, isHuskyPath } from '../install/wiring/other-hooks.ts';
import { GatesError, unlessGatesError } from '../lib/error.ts';
import { printable } from '../lib/text.ts';
import { confirm, hasTerminal } from '../output/ask.ts';
import { marks, print, printError } from '../output/terminal.ts';
import { requirePerson } from '../records/person.ts';
import { type Command, command, dryRunOption, openClone, serverOption, yesOption } from './command.ts';

export const uninstallCommand: Command = command({
  usage: 'uninstall',
  summary: 'Restore what was there before the install; records stay',
  options: (parser) => parser.option('server', serverOption).option('dry-run', dryRunOption).option('yes', yesOption),
  async run({ server, dryRun = false, yes }) {
    if (server) {
      printChanges(uninstallServer(dryRun), dryRun, 'The gates are off this repository');
      return 0;
    }
    const repo = openClone('uninstall');
    if (!dryRun) {
      // A broken config must not keep a person from uninstalling.
      const config = unlessGatesError(() => readWorkingConfig(repo)) ?? defaultConfig();
      requirePerson(config, 'Uninstalling', 'git gates uninstall');
    }
    if (hasTerminal() && !yes && !dryRun && !(await confirm('Remove the gates from this repository?'))) {
      throw new GatesError('Cancelled');
    }
    const edits = uninstall(repo, dryRun);
    if (!edits) print(`${marks.pass} The gates are not installed here`);
    else if (dryRun) printBlocks(['Dry run: the uninstall would make these changes'], describeEdits(edits, true));
    else {
      const isLock = (path: string) => LOCK_FILES.get(basename(path)) === 'package.json';
      const add = addCommand(repo, (path) => edits.some((edit) => edit.path === path) || isLock(path));
      const next = labelled({ Next: add.length > 0 ? [...add, commitCommand(repo, 'uninstall the gates')] : [] });
      printBlocks([`${marks.pass} Uninstalled; any records stay in .gates/`], describeEdits(edits), next);
      const again = `If this does not land, go to a branch that has them, install its dependencies, and run: sh .husky/gates arm`;
      print(`\n${marks.warn} The gates are off for every branch and worktree of this clone. ${again}`);
      const plans = hiddenPlansFolder(repo);
      if (plans) print(`${marks.note} ${printable(plans)}/ still has plans, so it stays ignored`);
    }
    if (edits && !dryRun && existsSync(join(repo.root, '.husky')) && !isHuskyPath(repo, hooksPath(repo))) {
      printError(`\n${marks.warn} .husky/ still contains files of your own. Its hooks run again after: npx husky`);
    }
    return 0;
  },
});
