// The bundle of everything that judges a branch outside the command line. Nearly all of their code is the same.
export * as agentGates from '../agents/agent-gates.ts';
export { serveBranchJob } from './branch-runner.ts';
export { prePush, preReceive } from './push.ts';
