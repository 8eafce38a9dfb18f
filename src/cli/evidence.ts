import type { Command } from './command.ts';

export const evidenceCommands: Command[] = [];
