:- module(planlog_policy_wording, [fault_words/4]).
:- encoding(utf8).

/** <module> Each fault of a policy as a sentence and a hint */

:- use_module(library(apply), [maplist/3]).
:- use_module('../ops', [op_arity/2]).
:- use_module(language).
:- use_module(proofs, [value_text/2]).

%!  fault_words(+What, +Source:string, -Message:string, -Hint:string) is det.
%
%   Source is the text that the fault points at.

fault_words(What, Source, Message, Hint) :-
    once(words(What, Source, MessageForm, HintForm)),
    sentence(MessageForm, Message),
    sentence(HintForm, Hint).

sentence(Form, Text) :-
    ( Form = Format-Given -> maplist(as_written, Given, Arguments), format(string(Text), Format, Arguments) ; Text = Form ).

% The reader names a helper by a string where it takes a built-in goal's name.
as_written(Given, Written) :-
    ( nonvar(Given), Given = Text/Arity, string(Text) -> atom_string(Name, Text), Written = Name/Arity ; Written = Given ).

words(syntax(end_of_file), _, "The last clause has no full stop.",
      "End it with one. If the policy was cut off, restore the rest.").
words(syntax(end_of_file_in_quoted(_)), _, "A quoted text in this clause is never closed.", "Add the closing quote.").
words(syntax(end_of_file_in_block_comment), _, "A comment is never closed.", "End it with */.").
words(syntax(undefined_char_escape(Char)), _, "\\~w is not an escape."-[Char],
      "Write paths with /, and a backslash as \\\\.").
words(syntax(Error), _, "This cannot be read as Prolog: ~w."-[Words],
      "Look for a missing comma, bracket or full stop just before, and put paths and commands in quotes.") :-
    ( compound(Error) -> compound_name_arity(Error, Name, _) ; Name = Error ),
    atomic_list_concat(Parts, '_', Name),
    atomic_list_concat(Parts, ' ', Words).
words(directive, _, "A policy cannot hold a directive.", "Remove it. Helpers need no declaration.").
words(end_of_file, _, "end_of_file would hide the rules after it.", "Remove it, or comment the rules out with %.").
words(not_data, _, "A policy cannot hold braces, dicts or quasi-quotations.", "If this is text, put it in quotes.").
words(too_deep(Max), _, "This is nested more than ~d levels deep."-[Max], "Move the inner part into a helper.").
words(too_many_goals(Max), _, "This clause has more than ~d goals."-[Max], "Split it, or list the cases as facts.").
words(not_a_head, _, "A clause must start with a name and its arguments.",
      "Write deny(S, \"reason\") :- Goal, Goal. and end every clause with a full stop.").
words(not_a_goal, Source, "~w is not a goal."-[Source], "A goal is a name with its arguments, as in step(S, delete).").
words(redefines(Key), _, "~q is built in, and a policy cannot add to it."-[Key],
      "Give the helper another name. If this is a goal of the rule above, end that line with a comma.").
words(head_arity(Name), _, "This ~w has the wrong number of arguments, so it would never apply."-[Name],
      "Write ~w."-[Form]) :-
    form(Name, Form).
words(never_asked(Key, Meant), _, "Nothing uses ~q, so it would never apply."-[Key], "Did you mean ~w?"-[Form]) :-
    form(Meant, Form).
words(bad_example(Name), _, "This is not an example plan, and no rule uses it as a helper.",
      "Write an example as ~w(\"delete(a).\"). Rules start with deny or issue."-[Name]).
words(unknown_goal(Dot/2, _), _, "This full stop does not end its clause.", "Put a space or a new line after it.") :-
    atom_codes(Dot, `.`).
words(unknown_goal(Name/_, _), _, "A policy cannot use ~w."-[Name], Hint) :-
    instead(Name, Hint).
words(unknown_goal(Key, Suggestion), _, "There is no goal ~q, and no helper defines it."-[Key], Hint) :-
    (   Suggestion = Name/Arity
    ->  ( built_in(Name, _, Parameters), length(Parameters, Arity) -> form(Name, Form) ; Form = Name/Arity ),
        Hint = "Did you mean ~w?"-[Form]
    ;   listed(Goal, ( built_in(Known, _, [P|Ps]), length([P|Ps], N), format(atom(Goal), '~w/~d', [Known, N]) ), Goals),
        Hint = "A policy may use ~w, \\+, ; and its own helpers."-[Goals]
    ).
words(unquoted, Source, "~w is read as a term, which matches no text."-[Source], "Write '~w'."-[Source]).
words(list_for_text, _, "A list matches no step, path or target.",
      "A command is one text, as in \"pytest -q\". For one of several, use a variable and member/2.").
words(text_for_words, Source, "words/2 gives a list, which ~w is not."-[Source], "Write words(S, [git, push|_]).").
words(not_among(Known), Source, "There is no ~w here, so this would never match."-[Source], "It is one of ~w."-[Text]) :-
    atomic_list_concat(Known, ', ', Text).
words(not_a_number, Source, "~w is not a whole number."-[Source], "Compare what count/3 gives with digits: N > 20.").
words(needs_numbers(Left, Right), _, "This rule compared ~q with ~q, which are not both whole numbers."-[Left, Right],
      "Compare what count/3 gives with digits: N > 20.").
words(not_a_list, Source, "member/2 needs a list, not ~w."-[Source], "Write member(X, [a, b]).").
words(issues_any_step, Source, "Nothing says which step ~w is, so this rule could release every step."-[Source],
      "Start the rule, or each of its branches, with a goal such as effect(S, edit, P).").
words(negated_too_early, Source, "~w has no value yet in this \\+, which would then speak of any value."-[Source],
      "Put a goal that finds ~w before the \\+."-[Source]).
words(counted_too_early, Source, "~w has no value yet in this count, which would then speak of any value."-[Source],
      "Put a goal that finds ~w before the count, or use another variable inside it."-[Source]).
words(negated_by_helper(Key), Source, "~w has no value yet, and ~q uses it in a \\+."-[Source, Key],
      "Put a goal that finds ~w before this one."-[Source]).
words(no_value(Name), Source, "~w has no value yet, and ~w cannot find one."-[Source, Name],
      "Check its spelling, and put a goal that finds it first.").
words(outside_workspace, Source, "The path ~w would never match, as paths are relative to the workspace."-[Source],
      "Write it from the workspace's root, as in 'src/app.py'.").
words(path_or_target, Source, "~w is compared both with paths and with commands or other targets."-[Source],
      "Use one helper for paths and another for targets, and prefix/2 or glob/2 on a command.").
words(unknown_op(Meant), Source, "There is no op ~w, so this would never match."-[Source], Hint) :-
    (   Meant == none
    ->  listed(Op, op_arity(Op, _), Ops),
        Hint = "The ops are ~w. A host's tool is effect(S, Name, Target)."-[Ops]
    ;   Hint = "Did you mean ~w?"-[Meant]
    ).
words(unknown_effect(Meant), Source, "No op has the effect ~w."-[Source],
      "Did you mean ~w? If it is a host's tool, put step(S, tool) before this goal."-[Meant]).
words(no_effect(Name), _, "No effect is called ~w, so this would never match."-[Name], "Write step(S, ~w)."-[Name]).
words(needs_text(Goal), _, "This rule reached ~w, which needs text on both sides."-[Text],
      "Put the goals that find its values first, and quote paths.") :-
    value_text(Goal, Text).
words(needs_list, _, "This rule gave member/2 something that is not a whole list.", "Find the list first.").
words(endless, _, "This rule calls itself without end.", "Let each call work on an earlier step or a shorter list.").
words(too_much_work, _, "This rule ran past the limit on work for a plan of this size.",
      "Put its most selective goals first, and check that its helpers end.").
words(too_much_memory, _, "This rule ran past the limit on memory for a plan of this size.",
      "Check that its helpers end, or split the plan.").
words(no_rules, _, "This policy has no deny, issue or hide clause, so it changes nothing.",
      "Check that it is the file that you meant, and that its rules are not commented out.").
words(pattern_as(path), Source, "~w is taken as one path, in which * and ? are ordinary characters."-[Source],
      "For a pattern, write glob(~w, Path)."-[Source]).
words(pattern_as(target), Source, "~w is compared as it stands, and its * is an ordinary character."-[Source],
      "For a pattern, use a variable and glob(~w, Text)."-[Source]).
words(backslash, Source, "The backslash in ~w is a character of the name, and does not part folders."-[Source],
      "Write paths with /.").
words(escape, Source, "The backslash in ~w makes a control character of the letter after it."-[Source], "Write paths with /.").
words(odd_host, Source, "~w would never match, as a step's host is a bare name in lower case."-[Source],
      "Write it like 'pypi.org' or 'db.example.org:8443'.").
words(line_as_word, Source, "~w is taken as the name of one program."-[Source], "Write each word by itself: [git, push|_].").
words(listed_hosts, Source, "~w would never match, as a policy sees such a target with a plain `network`."-[Source],
      "Write [network], and ask for the names with host(S, Host).").
words(hides_nothing, _, "This hides nothing.", "Write each pattern as a fact of its own: hide('.env').").
words(failed(Error), _, "This rule could not be evaluated: ~w."-[Text], "Simplify the rule.") :-
    value_text(Error, Text).

instead(==, "Write = instead.").
instead(\==, "Write \\= instead.").
instead(not, "Write \\+ Goal instead.").
instead(memberchk, "Write member/2 instead.").
instead(forall, "Write \\+ (Condition, \\+ Goal) instead.").
instead(Name, "Count with count(S, step(S, delete), N), N > 20.") :- memberchk(Name, [aggregate_all, findall, length]).
instead(->, "Write (If, Then ; \\+ If, Else) instead.").
instead(!, "Leave it out: every rule that applies counts.").
instead(:-, "End the clause before this one with a full stop.").

form(Name, Form) :-
    once(( entry(Name, _, Parameters) ; built_in(Name, _, Parameters) )),
    atomic_list_concat(Parameters, ', ', Inside),
    ( Parameters == [] -> Form = Name ; format(string(Form), '~w(~w)', [Name, Inside]) ).

listed(Item, Goal, Text) :-
    findall(Item, Goal, Items),
    atomic_list_concat(Items, ', ', Text).
