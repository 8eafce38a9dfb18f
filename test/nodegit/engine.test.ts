import { test } from 'uvu';
import { openHistory } from '../../src/audit/audit.ts';
import { conformance } from '../audit/conformance.ts';
import { squashCases } from '../audit/squashes.ts';
import { installNodeGitEverywhere } from './support.ts';

installNodeGitEverywhere();
conformance(test, (folder) => openHistory(folder, 'nodegit'));
squashCases(test, 'nodegit');

test.run();
