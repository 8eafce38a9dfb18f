# Rewrites the commit message that it reads, with its Gate-* trailers replaced by the lines in GATES_TRAILERS.
# `git interpret-trailers` cannot do this: it takes `#123 fix` for a comment, and it adds to a
# message that git was about to refuse as empty.
#
# GATES_MESSAGE   the file to write; by default standard output
# GATES_SPARE     the file that gets a copy before that one is overwritten
# GATES_SETTINGS  git's config, as `git config --get-regexp` prints it
# GATES_TEMPLATE  the message before it was edited, if it came from a template
# GIT_EDITOR      ":" when no editor ran

{ line[NR] = $0 }

END {
  read_settings()
  find_comments()
  drop_old_trailers()
  skip_amend_subject()
  trailers = is_empty_message() ? "" : ENVIRON["GATES_TRAILERS"]
  after = last
  if (trailers != "" && !ends_with_trailers()) trailers = "\n" trailers
  # Sign-offs stay last, where commitlint and `git commit --signoff` look for them.
  else while (after > first && (after in dropped || line[after] ~ /^Signed-off-by: /)) after--
  if (ENVIRON["GATES_MESSAGE"] == "") write_message("")
  else replace_file(ENVIRON["GATES_MESSAGE"], ENVIRON["GATES_SPARE"])
}

# awk cannot rename, and opening a file empties it. So the message is written in full elsewhere first, in case the disk is full.
function replace_file(file, spare) {
  write_message(spare)
  if (close(spare) != 0) exit 2
  write_message(file)
  if (close(file) != 0) exit 2
}

function write_message(file,    n) {
  put("", file)
  for (n = 1; n <= NR; n++) {
    if (!(n in dropped)) put(line[n] "\n", file)
    if (n == after) put(trailers, file)
  }
}

function put(text, file) {
  if (file == "") printf "%s", text
  else printf "%s", text > file
}

function read_settings(    rows, total, n, space) {
  comment = "#"
  setting["commit.cleanup"] = "default"
  total = split(ENVIRON["GATES_SETTINGS"], rows, "\n")
  for (n = 1; n <= total; n++) {
    space = index(rows[n], " ")
    setting[substr(rows[n], 1, space - 1)] = substr(rows[n], space + 1)
    if (rows[n] ~ /^core\.comment/) comment = substr(rows[n], space + 1)
  }
}

# Sets `end`, the last line above the scissors, and `strips`, whether git will remove comments.
function find_comments(    n, edited) {
  edited = ENVIRON["GIT_EDITOR"] != ":"
  for (end = 0; end < NR && !is_scissors(line[end + 1]); end++) continue
  if (tolower(comment) == "auto") {
    for (n = end < NR ? end + 1 : NR; n > 1 && is_blank(line[n]); n--) continue
    comment = line[n] ~ /^[#;@!$%^&|:]/ ? substr(line[n], 1, 1) : "\n"
  }
  # With the editor `:` a message still opens with the blank line that git leaves for the subject.
  if (is_blank(line[1])) edited = 1
  strips = setting["commit.cleanup"] == "strip" || (setting["commit.cleanup"] == "default" && edited)
}

# Also sets `first` and `last`, the bounds of the text that stays.
function drop_old_trailers(    n, text, squashed) {
  for (n = 1; n <= end; n++) {
    text = tolower(line[n])
    # `merge --squash` indents the messages that it quotes.
    if (text ~ /^commit [0-9a-f]+$/) squashed = 1
    if (squashed) sub(/^    /, "", text)
    if (first ? text ~ /^gate-(evidence|pending|plan)[ \t]*:/ : text ~ /^gate-(evidence(-for)?: .* exit=|pending: .* tree=|plan: [^ ]+$)/) {
      dropped[n] = 1
    } else if ((n - 1) in dropped && text ~ /^[ \t]+ms=[0-9]+ how=/) {
      # The second line of a folded trailer.
      dropped[n] = 1
    } else if (is_text(line[n])) {
      if (!first) first = n
      last = n
    }
  }
}

# An autosquash drops the `amend!` paragraph, so the message starts below it. `first` passes `last` if there is none.
function skip_amend_subject() {
  if (line[first] !~ /^amend! /) return
  while (first <= last && !is_blank(line[first])) first++
  while (first <= last && (first in dropped || !is_text(line[first]))) first++
}

# Git refuses a message that is empty, only a sign-off, or the template unedited.
function is_empty_message(    n, typed, template, row) {
  for (n = first; n <= last; n++) if (!(n in dropped)) typed = typed words_of(line[n])
  if (ENVIRON["GATES_TEMPLATE"] != "")
    while ((getline row < ENVIRON["GATES_TEMPLATE"]) > 0 && !is_scissors(row)) template = template words_of(row)
  return typed == "" || typed == template
}

# Git's rule for a last paragraph: trailers alone, or a quarter of them and one that git wrote.
function ends_with_trailers(    n, found, others, by_git) {
  for (n = last; n >= first && !is_blank(line[n]); n--) {
    if ((n in dropped) || is_comment(line[n]) || line[n] ~ /^[ \t]/ && n > first && !is_blank(line[n - 1])) continue
    if (line[n] ~ /^(Signed-off-by: |\(cherry picked from commit )/) by_git = ++found
    else if (is_trailer(line[n])) found++
    else others++
  }
  return n > first && found && (!others || by_git && found * 3 >= others)
}

function is_trailer(text) {
  if (!match(text, /^[A-Za-z0-9-]+[ \t]*[^A-Za-z0-9 \t-]/) || substr(text, RLENGTH, 3) == "://") return 0
  return index(":" setting["trailer.separators"], substr(text, RLENGTH, 1))
}

function words_of(text) {
  if (!is_text(text) || text ~ /^Signed-off-by: /) return ""
  sub(/[ \t\r]+$/, "", text)
  return text "\n"
}

function is_scissors(text,    mark) {
  if (!match(text, / ------------------------ >8 ------------------------\r?$/)) return 0
  mark = substr(text, 1, RSTART - 1)
  return mark == comment || mark ~ /^[^ ]+$/
}

function is_blank(text) { return text !~ /[^ \t\r]/ }
function is_comment(text) { return strips && index(text, comment) == 1 }
function is_text(text) { return !is_blank(text) && !is_comment(text) }
