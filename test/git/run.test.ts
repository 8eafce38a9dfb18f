import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { git, gitEach } from '../../src/git/run.ts';
import { plainRepo } from '../support/repo.ts';

test('a failed git call names its command, never a flag, and says what to do', () => {
  assert.throws(
    () => git(plainRepo(), ['--no-literal-pathspecs', '-c', 'core.safecrlf=false', 'add', 'missing']),
    ({ message, fix }) => /^git add failed \(exit 128\): .*missing/.test(message) && fix.includes('again'),
  );
});

test('commands that run side by side keep their arguments and outputs apart, and a failure is named', () => {
  const repo = plainRepo();
  const quote = (word: string) => ['rev-parse', '--sq-quote', word];
  const outputs = gitEach(repo, [quote('$HOME *'), quote('`two`; "words"')]);
  assert.equal(outputs.map(String), [" '$HOME *'\n", ` '\`two\`; "words"'\n`]);
  assert.throws(() => gitEach(repo, [['ls-tree', 'missing'], quote('fine')]), /git ls-tree failed/);
});

test.run();
