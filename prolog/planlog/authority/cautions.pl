:- module(planlog_cautions, [unawaited/2, goes_out/2, idle_release/4]).
:- encoding(utf8).

/** <module> What is allowed, but is seldom what its author meant */

:- use_module(library(lists), [member/2, nth1/3]).
:- use_module('../ops').
:- use_module('../policy/reach').

%!  unawaited(+Steps:list, -Caution) is nondet.
%
%   Caution is unawaited(Step, Command): a push or a host's tool, and a command that is written before it, though
%   neither waits for the other. Steps are in the order that they run, and are named by their places in it, from 1.
%   Each is step(Op, Action, Written, Requires), where Written is its place in the plan's text.

unawaited(Steps, unawaited(Step, Command)) :-
    findall(Requires, member(step(_, _, _, Requires), Steps), Lists),
    Edges =.. [edges|Lists],
    closure(earlier, Edges, Earlier),
    findall(Written-(Number-Op-Action), nth1(Number, Steps, step(Op, Action, Written, _)), Pairs),
    keysort(Pairs, AsWritten),
    commands_before(AsWritten, 0, Step, Commands),
    arg(Step, Earlier, Row),
    row_bits(Row, Awaited),
    once(( bit_member(Command, Commands /\ \Awaited), arg(Command, Earlier, Its), \+ in_row(Step, Its) )).

commands_before([_-(Step-Op-Action)|_], Commands, Step, Commands) :-
    Commands =\= 0,
    once(goes_out(Op, Action)).
commands_before([_-(Number-Op-_)|Later], Commands0, Step, Commands) :-
    ( ( Op == run ; op_performs(Op, run) ) -> Commands1 is Commands0 \/ (1 << Number) ; Commands1 = Commands0 ),
    commands_before(Later, Commands1, Step, Commands).

%!  goes_out(?Op:atom, ?Action) is nondet.
%
%   What the step does is seen by others, and cannot be taken back.

goes_out(sync_remote, "push").
goes_out(Op, _) :- op_route(Op/_, host_tool).

%!  idle_release(+Effect:string, +Target:string, +Found, -Why) is semidet.
%
%   A standing release for this pair covers nothing, although it reads as if it covered much. Found is
%   found(Kind, Canonical): what the workspace has at Target as a path, or `none`, and how a plan would spell that.
%   Why is `pattern`, `folder` or spelling(Canonical).

idle_release(Effect, Target, found(Kind, Canonical), Why) :-
    ( op_named(Effect, Op/_), op_target(Op, Form) -> true ; Form = as_written ),
    (   Kind == none, has_wildcard(Form, Target)
    ->  Why = pattern
    ;   Form \== path
    ->  fail
    ;   memberchk(Op, [edit, create]), ( Kind == folder ; string_concat(_, "/", Target) )
    ->  Why = folder
    ;   Canonical \== Target, \+ string_concat("/", _, Canonical)
    ->  Why = spelling(Canonical)
    ).

% In a target of words, a star that is meant as it stands is quoted.
has_wildcard(Form, Target) :-
    (   Form = words(_)
    ->  split_string(Target, "'", "", Parts), nth1(Place, Parts, Text), Place mod 2 =:= 1
    ;   Text = Target
    ),
    ( Form == as_written -> Marks = ["*"] ; Marks = ["*", "?"] ),
    member(Mark, Marks),
    sub_string(Text, _, _, _, Mark),
    !.
