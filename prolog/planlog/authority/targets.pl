:- module(planlog_targets, [step_footprint/3, step_uses/3, op_meaning/2, widening_option/2]).
:- encoding(utf8).

/** <module> What a step touches, and the target that its release must name

Arguments are in their normal form, and paths are judged by their spelling. Python does the same from op_meaning/2,
with a workspace to resolve the paths in, and a law holds the two equal.
*/

:- use_module('../language/objects').
:- use_module('../language/shapes', [key_default/3, shape/2]).
:- use_module('../ops').
:- autoload('../policy/paths', [canonical/2, under/2]).
:- autoload('../policy/paths', [glob_matcher/3]).
:- autoload(library(apply), [maplist/3]).
:- autoload(library(lists), [append/2, member/2]).

%!  step_footprint(+Op:atom, +Arguments, -Footprint) is det.
%
%   Footprint is footprint(Effects, Paths). An effect is Name-Target, where Target is a string or `unknown`. A path is
%   write(P), read(P), copy(P), enter(P) or open(P), and P starts with a slash if it leaves the workspace.

step_footprint(Op, Arguments, footprint(Effects, Paths)) :-
    findall(Path, touched(Op, Arguments, Path), Paths),
    (   op_target(Op, Form)
    ->  effect_name(Form, Op, Arguments, Name),
        ( target(Form, Op, Arguments, Paths, Known) -> Target = Known ; Target = unknown ),
        Effects = [Name-Target]
    ;   findall(Name-unknown, ( op_performs(Op, Inner), atom_string(Inner, Name) ), Effects)
    ).

touched(Op, Arguments, Touched) :-
    op_path(Op, Keys, Form, Accesses),
    value_at(Keys, Arguments, Value),
    ( Form == glob -> leading_folder(Value, Written) ; Written = Value ),
    resolved(Written, Resolved),
    member(Access, Accesses),
    ( is_list(Resolved) -> member(Path, Resolved) ; Path = Resolved ),
    Touched =.. [Access, Path].
touched(Op, Arguments, read(".")) :-
    op_reads_all(Op, Forms),
    forall(member(Key:Form, Forms), ( value_at([Key], Arguments, Form) ; value_at([Key, Form], Arguments, _) )).

leading_folder(Glob, Folder) :-
    string(Glob),
    split_string(Glob, "/", "", Names),
    glob_matcher(path, Glob, _-Choices),
    ( memberchk([star|_], Choices) -> Fixed = [] ; fixed_names(Names, Fixed) ),
    joined(["."|Fixed], "/", Folder).

fixed_names([Name, Next|Names], Fixed) :-
    split_string(Name, "*?[{", "", [_]),
    !,
    ( Name == "" -> Fixed = Rest ; Fixed = [Name|Rest] ),
    fixed_names([Next|Names], Rest).
fixed_names(_, []).

% Fails for a path that is not known yet.
resolved(Paths, Resolved) :-
    is_list(Paths),
    !,
    maplist(resolved, Paths, Each),
    sort(Each, Resolved).
resolved(Path, Resolved) :-
    string(Path),
    canonical(Path, Canonical),
    ( under(Canonical, "..") -> string_concat("/", Canonical, Resolved) ; Resolved = Canonical ).

effect_name(named(Key, _), _, Arguments, Name) :-
    !,
    ( known(Key, Arguments, Known) -> Name = Known ; Name = "?" ).
effect_name(_, Op, _, Name) :-
    atom_string(Op, Name).

target(path, _, _, [Touched|_], Path) :-
    arg(1, Touched, Path).
target(named(Name, Key), _, Arguments, _, Target) :-
    known(Name, Arguments, _),
    known(Key, Arguments, Target).
target(words(Spellings), Op, Arguments, _, Target) :-
    forall(( object_members(Arguments, Members), member(Key:_, Members), \+ op_neutral(Op, Key) ),
           known(Key, Arguments, _)),
    member(Spelling, Spellings),
    maplist(words(Arguments), Spelling, Parts),
    append(Parts, Words),
    command_line(Words, Line),
    findall(Option, widened(Op, Arguments, Option), Options),
    % A bracket in a word is always quoted, so no command can pass for options.
    ( Options == [] -> Target = Line ; command_line(Options, Wide), format(string(Target), "[~w] ~w", [Wide, Line]) ).

words(Arguments, Key=Word, [Word]) :- !, object_value(Arguments, Key, Word).
words(Arguments, Prefix+Key, [Word]) :- !, object_value(Arguments, Key, Text), string_concat(Prefix, Text, Word).
words(Arguments, Key, Words) :-
    object_value(Arguments, Key, Value),
    ( is_list(Value) -> Words = Value ; Words = [Value] ).

widened(Op, Arguments, Option) :-
    widening_option(Op, Key),
    object_value(Arguments, Key, Written),
    % A path may hold a comma, so each is an option of its own.
    (   op_path(Op, [Key], _, _) -> resolved(Written, Value)
    ;   is_list(Written) -> joined(Written, ",", Value)
    ;   Value = Written
    ),
    \+ key_default(Op, Key, Value),
    option_word(Key, Value, Option).

%!  widening_option(?Op:atom, -Key:string) is nondet.
%
%   In the order in which they stand before a target.

widening_option(Op, Key) :-
    op_target(Op, words(Spellings)),
    (   shape(Op, object(_, Optional)),
        picked(Optional, Key:_, _),
        \+ op_neutral(Op, Key),
        \+ ( picked(Spellings, Spelling, _), ( memberchk(Key, Spelling) ; memberchk(_+Key, Spelling) ) )
    ;   op_host_option(Op, Key)
    ).

option_word(Key, true, Key) :- !.
option_word(Key, Value, Word) :-
    Value \== false,
    (   is_list(Value)
    ->  member(Item, Value)
    ;   object_members(Value, Members)
    ->  sort(Members, Sorted), member(Name:Text, Sorted), joined([Name, Text], "=", Item)
    ;   Item = Value
    ),
    joined([Key, Item], "=", Word).

known(Key, Arguments, Value) :-
    object_value(Arguments, Key, Value),
    \+ holds_expression(Value).

holds_expression({"expr": _}) :- !.
holds_expression(Value) :-
    ( is_list(Value) -> member(Inner, Value) ; object_members(Value, Members), member(_:Inner, Members) ),
    holds_expression(Inner),
    !.

% As Python's shlex.join writes it.
command_line(Words, Line) :-
    maplist(shell_word, Words, Quoted),
    joined(Quoted, " ", Line).

shell_word(Word, Quoted) :-
    string_codes(Word, Codes),
    (   Codes \== [], forall(member(Code, Codes), ( Code < 128, code_type(Code, csym) ; memberchk(Code, `@%+=:,./-`) ))
    ->  Quoted = Word
    ;   atomic_list_concat(Pieces, '\'', Word),
        joined(Pieces, "'\"'\"'", Inner),
        joined(["'", Inner, "'"], "", Quoted)
    ).

joined(Texts, Separator, Text) :-
    atomic_list_concat(Texts, Separator, Atom),
    atom_string(Atom, Text).

%!  step_uses(+Op:atom, +Arguments, -Uses:list) is det.
%
%   What the step asks of capabilities and experts, in the terms of capabilities.pl.

step_uses(Op, Arguments, [op(Name)|Uses]) :-
    atom_string(Op, Name),
    op_route(Op/_, Route),
    !,
    findall(Use, further_use(Route, Name, Arguments, Use), Uses).

further_use(host_tool, _, Arguments, tool(Name)) :- known("name", Arguments, Name).
further_use(expert(agent), _, Arguments, caps(Names)) :- ( known("caps", Arguments, Names) -> true ; Names = [] ).
further_use(expert(write), Name, Arguments, op(Needed)) :-
    atom_string(Op, Name),
    op_borrows(Op, Form, Other),
    value_at(["content", Form], Arguments, _),
    atom_string(Other, Needed).
further_use(expert(write), Op, Arguments, instruction(Op)) :- value_at(["content", "instruction"], Arguments, _).

%!  op_meaning(+Op:atom, -Meaning:dict) is det.
%
%   The tables that step_footprint/3 works from, and what else ops.pl says of the op.

op_meaning(Op, meaning{op: Op, paths: Paths, reads_all: ReadsAll, target: Target, widening: Widening, neutral: Neutral,
                       host_options: Hosts, defaults: Defaults, performs: Performs, borrows: Borrows, asks_git: AsksGit,
                       is_command: IsCommand}) :-
    findall(path(Keys, Form, Accesses), op_path(Op, Keys, Form, Accesses), Paths),
    findall(Forms, op_reads_all(Op, Forms), ReadsAll),
    ( op_target(Op, Target) -> true ; Target = none ),
    findall(Key, widening_option(Op, Key), Widening),
    findall(Key, op_neutral(Op, Key), Neutral),
    findall(Key, op_host_option(Op, Key), Hosts),
    findall(Key:Value, key_default(Op, Key, Value), Members),
    members_object(Members, Defaults),
    findall(Inner, op_performs(Op, Inner), Performs),
    findall(Form:Other, op_borrows(Op, Form, Other), Borrows),
    ( op_asks_git(Op) -> AsksGit = true ; AsksGit = false ),
    ( op_is_command(Op) -> IsCommand = true ; IsCommand = false ).
