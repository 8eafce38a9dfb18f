import { posix } from 'node:path';
import { shellQuote } from '../report/text.ts';
import { type Adr, type AdrIndex, hasTakenEffect, type Mention, type Supersession } from './build-index.ts';
import { correct } from './lint-fields.ts';
import { nextNumber } from './numbering.ts';
import { clip, exampleFor, type Problem, problemAt } from './problem.ts';
import { fieldsNamed } from './record.ts';
import { isInForce } from './status.ts';
import { linkTarget } from './table.ts';

/** What is wrong between records. */
export function relationProblems(index: AdrIndex): Problem[] {
  const saysItBack = index.supersessions.some(({ saidByOld, saidBySuccessor }) => saidByOld && saidBySuccessor);
  const hasSuccessor = new Set(index.supersessions.map(({ old }) => old));
  const sound = index.supersessions.filter((pair) => !index.cycles.has(pair) && hasTakenEffect(pair));
  return [
    ...index.records.flatMap((record) => duplicateId(record, index)),
    ...index.mentions.flatMap(unknownTarget),
    ...[...index.cycles].map(cycle),
    ...sound.flatMap((pair) => oneSided(pair, saysItBack)),
    ...index.records.filter((record) => !hasSuccessor.has(record)).flatMap(noSuccessor),
  ];
}

function duplicateId(record: Adr, index: AdrIndex): Problem[] {
  const namesakes = index.resolver.namesakes(record);
  const other = namesakes.find(({ path }) => path !== record.path);
  if (!other || !record.number) return [];
  const renamed = record.stem.replace(record.number, nextNumber(index, record));
  const move = `git mv ${shellQuote(record.path)} ${shellQuote(record.path.replace(record.stem, () => renamed))}`;
  const message = `${record.id} is also the id of ${posix.basename(other.path)}`;
  return [
    problemAt(record, undefined, '', {
      code: 'adr/duplicate-id',
      message,
      fix: `Give it the next free number, in its title too: ${move}`,
    }),
  ];
}

function unknownTarget({ from, relation: { field }, reference, matches, isDeadLink }: Mention): Problem[] {
  const [match, rival] = matches;
  if (reference.external || (match && !rival && !isDeadLink)) return [];
  const named = clip(isDeadLink ? (reference.file ?? '') : reference.text);
  const example = exampleFor(from, field, match ? `[${match.id}](${linkTarget(from.path, match.path)})` : 'ADR-0007');
  const facts = rival
    ? ({
        code: 'adr/duplicate-id',
        message: `${named} could be any of ${matches.length} records`,
        fix: correct(from, 'Link to the file that is meant'),
      } as const)
    : ({
        code: 'adr/unknown-target',
        message: isDeadLink ? `the link ${named} leads to no record` : `there is no record ${named}`,
        fix: correct(from, 'Name a record that "git gates adr list --all" shows'),
      } as const);
  return [problemAt(from, field, reference.text, facts, field.name === 'status' ? undefined : example)];
}

function cycle({ old, successor, saidByOld, saidBySuccessor }: Supersession): Problem {
  const [record, relation] = saidBySuccessor ? [successor, saidBySuccessor] : [old, saidByOld];
  const message =
    old === successor
      ? `${old.id} supersedes itself`
      : `${successor.id} supersedes ${old.id}, which in turn supersedes it`;
  const fix = correct(record, 'Take out the relation that points the wrong way');
  return problemAt(record, relation?.field, `${old.path}\0${successor.path}`, { code: 'adr/cycle', message, fix });
}

function oneSided(pair: Supersession, saysItBack: boolean): Problem[] {
  const { old, successor, inPart, saidByOld, saidBySuccessor } = pair;
  const isStale = !inPart && isInForce(old.ownStatus);
  if (saidByOld && saidBySuccessor && !isStale) return [];
  const command = `git gates adr supersede ${shellQuote(old.label)} --by ${shellQuote(successor.label)}`;
  const fix = `Record it on both sides: ${command}${inPart ? ' --partial' : ''} --write`;
  if (!saidByOld) {
    const message = `supersedes ${old.id}, which does not say so`;
    // "Superseded" with no name is the old record's side of it, in a style that has no field for one.
    const isSaid =
      !isInForce(old.ownStatus) && old.ownStatus !== 'unreadable' && fieldsNamed(old, 'supersededBy').length === 0;
    const facts = { code: 'adr/one-sided', message, fix, severity: isSaid ? 'note' : 'block' } as const;
    return [
      problemAt(
        successor,
        saidBySuccessor?.field,
        old.path,
        facts,
        `Superseded by: ${successor.id}   (in ${old.path})`,
      ),
    ];
  }
  if (saidBySuccessor) {
    const message = `${successor.id} supersedes it, but its status still reads as in force`;
    return [
      problemAt(old, fieldsNamed(old, 'status')[0], 'stale', { code: 'adr/status', severity: 'warn', message, fix }),
    ];
  }
  // MADR, among others, names the successor in the old record's status and nowhere else.
  const isHouseStyle =
    saidByOld.field.name !== 'supersededBy' && !saysItBack && fieldsNamed(successor, 'supersedes').length === 0;
  const message = `superseded by ${successor.id}, which does not say so`;
  const facts = { code: 'adr/one-sided', message, fix, severity: isHouseStyle ? 'note' : 'block' } as const;
  return [problemAt(old, saidByOld.field, successor.path, facts, `Supersedes: ${old.id}   (in ${successor.path})`)];
}

function noSuccessor(record: Adr): Problem[] {
  if (record.ownStatus !== 'superseded' || record.unresolved.some(({ relation }) => relation.kind === 'supersededBy'))
    return [];
  const fix = `Name its successor: git gates adr supersede ${shellQuote(record.label)} --by NEW --write`;
  const facts = { code: 'adr/relation', message: 'superseded, but by no record', fix } as const;
  return [problemAt(record, fieldsNamed(record, 'status')[0], 'no successor', facts, 'Superseded by: ADR-0012')];
}
