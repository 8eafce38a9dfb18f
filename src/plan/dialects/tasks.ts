// Finds the files that a task sentence seems to change, as in "- [ ] T002 Call it from src/cart.ts".
// These are only ever suggestions: a person decides, so the rules here can be short.
import { type Block, isCrossedOut, withoutDecoration } from '../../lib/markdown-blocks.ts';
import { type Exists, isFileName, takePath, type WrittenPath } from '../paths.ts';

export interface TaskPath extends WrittenPath {
  kind: 'any' | 'delete';
  /** The folder that the sentence puts a bare file name in. */
  folder?: string | undefined;
}

const MAX_TASK_LENGTH = 2000;
/** `T012 [P] [US1] ` and `2.3 `. */
const TASK_ID = /^(?:(?:[A-Z]{1,3}-?\d{1,4}[a-z]?|\d{1,3}(?:\.\d{1,3}){0,3}\.?|\[[\w -]{1,20}\]):? ){1,6}/;
/** A link, a code span, or a word. */
const TOKEN = /`?\[[^[\]]{1,200}\]\([^\s()]{1,400}\)`?|`[^`]{1,300}`|[\w./@[][\w./@[\]\\:-]*/g;
const SENTENCE_END = /(?<=[.;。]) (?![a-z]{1,3}\b)|。/;
const CHANGES =
  /\b(?:add|adjust|append|build|change|configure|convert|create|define|delete|document|drop|edit|enhance|export|expose|extend|extract|fix|implement|improve|insert|integrate|introduce|migrate|modify|move|new|refactor|register|remove|rename|replace|rewrite|update|wire|write)\b|追加|作成|変更|修正|更新|削除|実装|新規/i;
/** Task lists are often written in the team's language, with the same few verbs. */
const CHANGES_IN_OTHER_LANGUAGES =
  /\b(?:crear|criar|modificar|ac?tualizar|agregar|añadir|adicionar|implementar|eliminar|créer|modifier|ajouter|supprimer|erstellen?|hinzufügen|anpassen)\b|创建|新增|新建|修改|添加|实现|删除|重构|改进|생성|수정|추가|создать|добавить|изменить|обновить/i;
const READ_ONLY_VERB =
  /^\W{0,3}(?:re-?)?(?:run|verify|validate|confirm|check|ensure|read|review|inspect|study|audit|see|commit|expected|ejecutar|executar|verificar|do not|don't|never|keep|leave)\b/i;
/** The words before a path that is only cited. */
const CITES =
  /\b(?:see|like|per|cf|e\.g|follow(?:s|ing)?|using|uses?|reus(?:e|es|ing)|based on|similar to|same as|as in|(?:patterns?|defined|described|documented|specified|already) (?:in|from|of)|mirror(?:s|ing)?|match(?:es|ing)?|against|according to|import(?:s|ed|ar)?(?: \S+)? (?:from|desde|de)|not (?:touch|modify|change|edit)|references?|run(?:ning)?|exercis(?:es|ing)|covering)\W{1,4}(?:(?:the|existing) ){0,2}$|(?:使用|引用|参考|参照|基于) ?$/i;
const CITED_IN_JAPANESE = /^ ?を(?:再利用|参照|参考|使)/;
/** "Create Badge.tsx in `src/ui/`". */
const IN_FOLDER = /^(?: \w+)? (?:in|under) (?:the )?`?((?:[\w-]+\/){1,9})(?:`|[\s,.]*$|[\s,])/;
const DELETES = /\b(?:delete|remove):? (?:the )?(?:(?:old|unused|obsolete) )?(?:file )?$/i;

/** `./run.sh --fast` and `CI=1 ./run.sh` run a file, and do not change it. */
export const startsWithCommand = (text: string): boolean =>
  /^`(?:[A-Z_][A-Z\d_]*=|[^\s`]+ --?[a-z])/.test(withoutDecoration(text.slice(0, 300)));

export const isCheckbox = ({ type, text }: Block): boolean => type === 'item' && /^\[[ xX~]?\]\*? /.test(text);

/** The files that a line seems to change. Unless it is a task, it needs a verb such as "add" or "update". */
export function pathsInTask(text: string, isTask: boolean, exists: Exists): TaskPath[] {
  if (!/\.[a-zA-Z]|[Ff]ile/.test(text) || text.startsWith('>') || isCrossedOut(text)) return [];
  return withoutDecoration(text.slice(0, MAX_TASK_LENGTH))
    .replace(TASK_ID, '')
    .split(SENTENCE_END)
    .filter((sentence, index) => {
      const words = sentence.replace(/`[^`]*`/g, '');
      if (READ_ONLY_VERB.test(words)) return /\b(?:and|then) (?:add|update|fix|remove)\b/i.test(words);
      return (isTask && index === 0) || CHANGES.test(words) || CHANGES_IN_OTHER_LANGUAGES.test(words);
    })
    .flatMap((sentence) => pathsInSentence(sentence, exists));
}

function pathsInSentence(sentence: string, exists: Exists): TaskPath[] {
  return [...sentence.matchAll(TOKEN)].flatMap(({ 0: token, index }) => {
    const isCommand = /^`[^[]\S* /.test(token);
    if (isCommand || !/\.[a-z]|file/i.test(token)) return [];
    const { written } = takePath(token.replace(/[.:]{1,3}$/, ''), { afterVerb: false, exists }) ?? {};
    const before = sentence.slice(Math.max(0, index - 60), index);
    if (!written || !isFileName(written.path) || /[*{]/.test(written.path) || CITES.test(before)) return [];
    const after = sentence.slice(index + token.length, index + token.length + 200);
    if (CITED_IN_JAPANESE.test(after)) return [];
    const folder = written.path.includes('/') ? undefined : IN_FOLDER.exec(after)?.[1];
    const isDeleted = DELETES.test(before) ? !/^(?:'s| (?!and\b|file\b)[a-z])/.test(after) : /^ ?を削除/.test(after);
    return { ...written, folder, kind: isDeleted && !written.partial ? 'delete' : 'any' };
  });
}
