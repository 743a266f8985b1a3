:- module(planlog_messages, [message/5]).
:- encoding(utf8).

/** <module> The words for each fault of a plan */

:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(examples).
:- use_module(leaves, [plain/2]).
:- use_module('../ops', [op_arity/2]).
:- use_module(order, [slot/3]).
:- use_module(phrases).
:- use_module(shapes, [shape/2]).

%!  message(+Reason, +About, -Kind:string, -Message:string, -Hint:string) is det.
%
%   About is about(Style, Ids, At, Culprit). Style is `term`, `json`, or `late` for the value of an expression.

message(Reason, About, Kind, Message, Hint) :-
    once(says(Reason, About, Name, Said, Advice)),
    atom_string(Name, Kind),
    sentence(Said, Message),
    sentence(Advice, Hint).

sentence(Format-Arguments, Text) :- !, format(string(Text), Format, Arguments).
sentence(Text, Text).

says(unknown_op(Name, Term), about(term, _, _, _), unknown_op, "~w takes ~w, not ~d."-[Op, Takes, Given], Hint) :-
    op_arity(Op, Arity),
    atom_string(Op, Name),
    ( compound(Term) -> compound_name_arity(Term, _, Given) ; Given = 0 ),
    ( Arity =:= 1 -> Takes = "1 argument" ; format(string(Takes), "~d arguments", [Arity]) ),
    (   Op == run, Given > 1
    ->  Hint = "Write run([pytest, '-q']), or with options run(command([pytest, '-q'], [cwd(src)]))."
    ;   such_as(Op, term, Hint)
    ).
says(unknown_op(Name, _), _, unknown_op, "There is no op ~w."-[Shown], Hint) :-
    shown(Name, Shown),
    findall(Op, op_arity(Op, _), Ops),
    suggestion(Name, Ops, "The ops are", Hint).
says(repeated("id", Name, First), _, duplicate_step_id, "Step ~d already has the id ~w."-[Number, Shown],
     "Give each step an id of its own. Steps without a name are s1, s2 and so on, by position.") :-
    Number is First + 1,
    shown(Name, Shown).
says(repeated("bind", Name, First), about(_, Ids, _, _), duplicate_bind,
     "Step ~w already binds its result to ~w."-[Id, Shown], "Bind each result to a name of its own.") :-
    id(Ids, First, Id),
    shown(Name, Shown).
says(unknown_step(Name), about(_, Ids, _, _), unknown_dependency, "No step has the id ~w."-[Shown], Hint) :-
    shown(Name, Shown),
    compound_name_arguments(Ids, _, All),
    (   length(All, Count), Count =< 100
    ->  suggestion(Name, All, "The ids are", Hint)
    ;   Hint = "Name a step by its id, not by its bind."
    ).
says(cycle(Steps), about(_, Ids, _, _), cycle, "These steps wait for each other: ~w."-[Path],
     "Each arrow reads \"requires\". Remove one of these dependencies.") :-
    Steps = [First|_],
    append(Steps, [First], Closed),
    maplist(id(Ids), Closed, Names),
    abridged(Names, 50, " -> ", Path).
says(clash(Earlier-Other, Later-Path), about(Style, Ids, _, _), unordered_writes,
     "Steps ~w and ~w ~w, and neither depends on the other."-[First, Second, Write], Hint) :-
    maplist(id(Ids), [Earlier, Later], [First, Second]),
    maplist(shown, [Other, Path], [Left, Right]),
    (   Other == Path
    ->  format(string(Write), "both write ~w", [Left])
    ;   format(string(Write), "write ~w and ~w", [Left, Right])
    ),
    dependency_hint(Style, Ids, Later, Earlier, Hint).
says(not_before(Name, Step, Step), _, dangling_input, "~w is this step's own result."-[Shown],
     "A step can use only the results of steps that it depends on.") :-
    shown(Name, Shown).
says(not_before(Name, Step, Source), about(Style, Ids, _, _), dangling_input,
     "~w is the result of step ~w, which this step does not depend on."-[Shown, Id], Hint) :-
    shown(Name, Shown),
    id(Ids, Source, Id),
    (   Style == term, Source > Step
    ->  Hint = "Move step ~w before this one. In a plan_graph, depend on it instead."-[Id]
    ;   dependency_hint(Style, Ids, Step, Source, Hint)
    ).
says(no_field(Op, Key, []), _, invalid_args,
     "This part of ~w's result is a single value, with no field ~w."-[Op, Shown], "Leave out the outer field.") :-
    shown(Key, Shown).
says(no_field(Op, Key, Result), _, invalid_args, "The result of ~w has no field ~w."-[Op, Shown], Hint) :-
    shown(Key, Shown),
    maplist(field_name, Result, Fields),
    suggestion(Key, Fields, "Its fields are", Hint).
says(whole_result(Name, Result), about(Style, _, _, _), invalid_args,
     "A whole object from ~w stands where one of its fields is needed."-[Shown], Hint) :-
    shown(Name, Shown),
    maplist(field_name, Result, Fields),
    abridged(Fields, 20, ", ", Listed),
    (   Style == term
    ->  Hint = "Take one with field(E, Key). The fields are ~w."-[Listed]
    ;   Hint = "Take one with {\"field\": [E, KEY]}. The fields are ~w."-[Listed]
    ).
says(bad(huge, _), _, limit_exceeded, "This number is beyond what JSON carries exactly.",
     "Keep whole numbers within 9007199254740991, or quote it to pass it as text.").
says(too_deep, _, limit_exceeded, "With the plan around it, this value is nested more than 64 levels deep.",
     "Flatten it, or pass it as text.").
says(Reason, About, invalid_args, Message, Hint) :-
    invalid(Reason, About, Message, Hint).

invalid(expected(Shape), about(Style, _, At, Culprit), "~w must be ~w, not ~w."-[Subject, Wanted, Found], Hint) :-
    subject(At, Subject),
    wanted(Shape, Wanted),
    described(Culprit, Found),
    cure(Shape, Style, Culprit, Hint).
invalid(unknown_key(Shape, option), about(_, _, _, Culprit),
        "~w does not take ~w as an option."-[Shape, Found], Hint) :-
    described(Culprit, Found),
    example(options(Shape), term, Options),
    Hint = "Its options are ~w."-[Options].
invalid(unknown_key(Shape, Key), _, "There is no key ~w here."-[Shown], Hint) :-
    shown(Key, Shown),
    shape(Shape, object(Required, Optional)),
    findall(Name, ( member(Name:_, Required) ; member(Name:_, Optional) ), Names),
    suggestion(Key, Names, "The keys are", Hint).
invalid(missing_key(Shape, Key), about(Style, _, _, _), "The key ~w is missing."-[Key], Hint) :-
    such_as(Shape, Style, Hint).
invalid(repeated_key(Key), _, "~w is given twice."-[Shown], "Keep one of the two.") :-
    shown(Key, Shown).
invalid(shell_string(Text), about(Style, _, _, _), Message, Hint) :-
    (   holds_a_list(Text)
    ->  Message = "The command is a list written inside a string.",
        Hint = "Remove the quotes around the list."
    ;   Message = "A command is a list of words, never a shell string.",
        argv_hint(Style, Text, Hint)
    ).
invalid(whole_expression, about(_, _, At, _), "~w cannot be one expression as a whole."-[Subject],
        "Write out its items. Each of them may be an expression.") :-
    subject(At, Subject).
invalid(late_op, _, "With a remote, the op cannot be an expression.", "Write fetch, pull or push.").
invalid(no_program, _, "The command's first word is empty.", "Start the list with the program to run.").
invalid(variable_name, _, "This is not the name of an environment variable.",
        "A name is text that is not empty and holds no = and no NUL.").
invalid(backwards(From, To), _, "This range runs backwards, from ~d to ~d."-[From, To],
        "Put the smaller number first.").
invalid(tag_alone, about(Style, _, _, _), "A tag goes with push and a remote, and without a branch.", Hint) :-
    (   Style == term
    ->  Hint = "Write sync_remote(push(origin, tag(v1)))."
    ;   Hint = "Write {\"op\": \"push\", \"remote\": \"origin\", \"tag\": \"v1\"}."
    ).
invalid(no_hosts, _, "The list of hosts is empty.", "Name a host, or leave the option out to have no network.").
invalid(every_instruction, _, "An instruction cannot be applied to every occurrence.",
        "Write the new text, or give the instruction for the whole file.").
invalid(not_whole(Form), _, "~w takes a whole file, not a part of one."-[Form], "Give only the path as the target.").
invalid(bad(host, _), about(_, _, _, Culprit), "~w is not a host."-[Shown],
        "Give a name or an IP address, with a port if you like, as in example.org:8443: no URL and no pattern.") :-
    shown(Culprit, Shown).
invalid(fetch_branch, _, "fetch takes a remote but no branch.", "Leave the branch out.").
invalid(no_remote, about(Style, _, _, _), "A branch is named without its remote.",
        "Name both, as in ~w, or neither for the branch's upstream."-[Example]) :-
    example(sync_remote, Style, Example).
invalid(partial_text, _, "This text is cut short, masked or was not UTF-8, so writing it would lose data.",
        "Copy a whole file with create(To, copy(From)), have a command write it, or take a smaller part.").
invalid(bad(empty, Shape), about(_, _, At, _), "~w is empty."-[Subject], Hint) :-
    subject(At, Subject),
    (   At = ["match"|_]
    ->  Hint = "Give text that occurs once in the file."
    ;   Shape == path
    ->  Hint = "Name a file or a folder. The workspace itself is '.'."
    ;   Hint = "Fill it in."
    ).
invalid(bad(nul, _), about(_, _, At, _), "~w holds a NUL character."-[Subject],
        "Remove it. In a quoted Windows path, write each backslash twice.") :-
    subject(At, Subject).
invalid(bad(git_name, _), about(_, _, _, Culprit), "~w is not a plain git name."-[Shown],
        "Give a name such as origin or main: no URL, option, refspec or leading +.") :-
    shown(Culprit, Shown).
invalid(bad(tool_name, _), about(_, _, _, Culprit), "~w cannot be the name of a host's tool."-[Shown],
        "Choose one word that is not the name of an op or of its capability.") :-
    shown(Culprit, Shown).
invalid(bad(capability, _), about(Style, _, _, Culprit), "~w is not a capability."-[Shown], Hint) :-
    shown(Culprit, Shown),
    such_as(capabilities, Style, Hint).

cure(_, late, _, "Check the expression that gives this value.") :- !.
cure(Shape, Style, Culprit, Hint) :-
    shape(Shape, Definition),
    plain(Culprit, Value),
    specific_cure(Definition, Style, Culprit, Value, Hint),
    !.
cure(_, term, Culprit, "Wrap it in expr: expr(~w(...))."-[Name]) :-
    compound(Culprit),
    compound_name_arity(Culprit, Name, _),
    memberchk(Name, [input, field]),
    !.
cure(Shape, Style, _, Hint) :-
    such_as(Shape, Style, Hint).

specific_cure(words(Words), _, _, Value, Hint) :-
    string(Value),
    suggestion(Value, Words, "Choose from", Hint).
specific_cure(Definition, _, _, Value, "This is JSON written inside a string. Remove the quotes around it.") :-
    Definition \= text(_),
    holds_a_list(Value).
specific_cure(integer(_), _, _, Value, "Write the number without quotes.") :-
    string(Value).
specific_cure(seconds, _, _, Value, "Write the number of seconds without quotes or a unit.") :-
    string(Value).
specific_cure(Definition, Style, Culprit, _, "Quote it: ~w."-[Quoted]) :-
    ( Definition = text(_) ; Definition = choice(_) ),
    ( Culprit = 'Spelled'(_, Text) ; Culprit = 'Pair'(_, _, _, Text) ; integer(Culprit), number_string(Culprit, Text) ),
    Text \== "",
    quoted(Style, Text, Quoted).

holds_a_list(Text) :-
    string(Text),
    ( string_concat("[", _, Text) ; string_concat("{", _, Text) ),
    ( string_concat(_, "]", Text) ; string_concat(_, "}", Text) ),
    !.

argv_hint(Style, Text, Hint) :-
    (   string_length(Text, Length), Length > 200
    ->  such_as(command, Style, Hint)
    ;   split_string(Text, "|&;<>$`*'\"\\\n", "", [_])
    ->  split_string(Text, " \t", " \t", Parts),
        findall(Word, ( member(Part, Parts), Part \== "", quoted(Style, Part, Word) ), Words),
        abridged(Words, 100, ", ", Listed),
        Hint = "Write [~w]."-[Listed]
    ;   maplist(quoted(Style), ["sh", "-c", Text], Words),
        Hint = "Give each command a step of its own, or ask for a shell by name: [~w, ~w, ~w]."-Words
    ).

dependency_hint(Style, Ids, Later, Earlier, Hint) :-
    findall(Quoted, ( member(Step, [Later, Earlier]), slot(Step, Ids, Id), quoted(Style, Id, Quoted) ), Names),
    (   Style == term
    ->  Hint = "Add depends_on(~w, [~w])."-Names
    ;   Hint = "Add {\"step\": ~w, \"requires\": [~w]} to depends_on."-Names
    ).

such_as(Shape, Style, Hint) :-
    ( example(Shape, Style, Example) -> Hint = "Write it like ~w."-[Example] ; Hint = "Put the text in quotes." ).

subject(At, Subject) :-
    (   At = [Index, Key|_], integer(Index), string(Key)
    ->  Number is Index + 1,
        format(string(Subject), "Item ~d of ~w", [Number, Key])
    ;   At = [Key|_], string(Key)
    ->  shown(Key, Shown),
        format(string(Subject), "The ~w", [Shown])
    ;   At == []
    ->  Subject = "The value of args"
    ;   Subject = "This value"
    ).

id(Ids, Step, Shown) :-
    slot(Step, Ids, Id),
    shown(Id, Shown).

field_name(Field, Name) :-
    ( Field = Name-_ -> true ; Name = Field ).
