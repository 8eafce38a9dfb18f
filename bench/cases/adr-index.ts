import * as assert from 'uvu/assert';
import { ADR_COUNT, adrFiles } from '../content.ts';
import { type Figure, ratio } from '../figure.ts';
import { bareNode, type Contender, race } from '../measure.ts';
import { gatedProject } from '../project.ts';

export function adrIndex(): Figure[] {
  const ms = race({ one: listing(1), usual: listing(ADR_COUNT), tenfold: listing(10 * ADR_COUNT), bareNode }, 21);
  return [
    ratio('170 records (2 MB), over one, to node -e 0', ms.usual - ms.one, ms.bareNode, { must: 1 }),
    ratio('1,700 records to 170', ms.tenfold, ms.usual, { must: 12 }),
    ratio('the same, without start-up', ms.tenfold - ms.one, ms.usual - ms.one, { must: 12 }),
  ];
}

function listing(count: number): Contender {
  const repo = gatedProject(adrFiles(count));
  return {
    run: () => repo.gates('adr', 'list', '--all', '--json'),
    confirm: ({ stdout }) => assert.is(JSON.parse(stdout).records.length, count),
  };
}
