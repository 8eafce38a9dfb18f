/** Works each answer out once. A folder repeats the same labels, headings and statuses in every record. */
export function remembered<Answer>(answerFor: (text: string) => Answer): (text: string) => Answer {
  const answers = new Map<string, Answer>();
  return (text) => {
    if (!answers.has(text)) answers.set(text, answerFor(text));
    return answers.get(text) as Answer;
  };
}
