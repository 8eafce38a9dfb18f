import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { git } from '../../src/git/run.ts';
import { plainRepo } from '../support/repo.ts';

test('a failed git call names its command, never a flag, and says what to do', () => {
  assert.throws(
    () => git(plainRepo(), ['--no-literal-pathspecs', '-c', 'core.safecrlf=false', 'add', 'missing']),
    ({ message, fix }) => /^git add failed \(exit 128\): .*missing/.test(message) && fix.includes('again'),
  );
});

test.run();
