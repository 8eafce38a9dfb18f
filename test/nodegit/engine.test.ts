import { test } from 'uvu';
import { openNodeGitHistory } from '../../src/audit/history/nodegit.ts';
import { conformance } from '../audit/conformance.ts';
import { installNodeGitEverywhere } from './support.ts';

installNodeGitEverywhere();
conformance(test, openNodeGitHistory);

test.run();
