import { test } from 'uvu';
import { openGitHistory } from '../../src/audit/history/git.ts';
import { conformance } from './conformance.ts';

conformance(test, openGitHistory);

test.run();
