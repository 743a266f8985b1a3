:- module(planlog_claims, [claim_faults/2]).
:- encoding(utf8).

/** <module> Hold a design doc's claims against the op table

A claim is data: it is looked up in form/2, and never called. Its words arrive as strings, an op as "edit/2".
*/

:- use_module(library(apply), [maplist/2, maplist/3]).
:- use_module(library(lists), [append/3, member/2, nth0/3, subtract/3]).
:- use_module(library(solution_sequences), [limit/2]).
:- use_module('../ops').
:- use_module('../language/phrases').

%   form(Claim, Example): the claims that a doc can make, with the type of each argument.

form(plan_native(ops),          "plan_native([sync_remote/1, run/1, index/1, delete/1])").
form(expert_owned(op, word),    "expert_owned(edit/2, write)").
form(expert_ops(word, ops),     "expert_ops(write, [edit/2, create/2])").
form(host_tool(op),             "host_tool(tool/3)").
form(direct_tool(op),           "direct_tool(read/1)").
form(no_direct_tool(op),        "no_direct_tool(run/1)").
form(direct_tools(ops),         "direct_tools([read/1, edit/2])").
form(effect_class(op, word),    "effect_class(index/1, external_effect)").
form(capability(op, tool),      "capability(delegate/2, tool(spawn_agent))").
form(boundary(words),           "boundary([schema, capability, authority, admission, dispatch, observe])").

%!  claim_faults(+Request:list, -Faults:list) is det.
%
%   Request is [Stages, Most, Claims], with the stages that a receipt records. A fault is [Index, Kind, Message, Hint].

claim_faults([Stages, Most, Claims], Faults) :-
    findall([Index, Kind, Message, Hint],
            limit(Most, ( nth0(Index, Claims, Claim), fault(Claim, Stages, Kind, Message, Hint) )),
            Faults).

fault(Claim, Stages, Kind, Message, Hint) :-
    (   malformed(Claim, Kind, Message, Hint)
    ->  true
    ;   \+ holds(Claim, Stages),
        Kind = "false_claim",
        ( truth(Claim, Stages, Format, Arguments) -> true ; Format = "This claim does not hold.", Arguments = [] ),
        format(string(Message), Format, Arguments),
        Hint = "Mend the doc, or the knowledge base if the doc is right. `planlog route` shows the table."
    ).

malformed(Claim, Kind, Message, Hint) :-
    name_and_arguments(Claim, Name, Arguments),
    (   form(Form, Example),
        Form =.. [Name|Types]
    ->  (   \+ maplist(typed, Types, Arguments)
        ->  Kind = "invalid_structure",
            format(string(Message), "These are not the arguments of ~w.", [Name]),
            format(string(Hint), "Write it like ~w.", [Example])
        ;   named_op(Types, Arguments, Text),
            \+ op_text(_, Text)
        ->  Kind = "unknown_op",
            shown(Text, Shown),
            format(string(Message), "There is no op ~w.", [Shown]),
            findall(Known, op_text(_, Known), Ops),
            suggestion(Text, Ops, "The ops are", Hint)
        )
    ;   Kind = "invalid_structure",
        described(Claim, Found),
        format(string(Message), "There is no claim ~w.", [Found]),
        findall(Known, ( form(Form, _), functor(Form, Known, _) ), Names),
        suggestion(Name, Names, "The claims are", Hint)
    ).

name_and_arguments(Claim, Name, Arguments) :-
    ( compound(Claim) -> compound_name_arguments(Claim, Name, Arguments) ; Name = Claim, Arguments = [] ).

typed(op, Text) :- string(Text).
typed(word, Text) :- string(Text).
typed(tool, tool(Text)) :- string(Text).
typed(ops, Texts) :- typed(words, Texts).
typed(words, Texts) :- is_list(Texts), maplist(string, Texts).

named_op(Types, Arguments, Text) :-
    nth0(Index, Types, Type),
    nth0(Index, Arguments, Argument),
    ( Type == op -> Text = Argument ; Type == ops, member(Text, Argument) ).

op_text(Name/Arity, Text) :-
    op_arity(Name, Arity),
    atomics_to_string([Name, /, Arity], Text).

holds(Claim, _) :-
    set_claim(Claim, _, Claimed, Actual),
    !,
    msort(Claimed, Sorted),
    msort(Actual, Sorted),
    Sorted \== [].
holds(expert_owned(Text, Word), _) :- op_text(Op, Text), expert_owned(Op, Expert), atom_string(Expert, Word).
holds(host_tool(Text), _) :- op_text(Op, Text), op_route(Op, host_tool).
holds(direct_tool(Text), _) :- op_text(Op, Text), direct_tool(Op).
holds(no_direct_tool(Text), _) :- op_text(Op, Text), \+ direct_tool(Op).
holds(effect_class(Text, Word), _) :- op_text(Op, Text), op_effect_class(Op, Class), atom_string(Class, Word).
holds(capability(Text, tool(Word)), _) :- op_text(Op, Text), op_capability(Op, tool(Name)), atom_string(Name, Word).
holds(boundary(Stages), Stages).

set_claim(plan_native(Claimed), "plan-native ops", Claimed, Actual) :-
    findall(Text, ( op_text(Op, Text), plan_native(Op) ), Actual).
set_claim(direct_tools(Claimed), "direct tools", Claimed, Actual) :-
    findall(Text, ( op_text(Op, Text), direct_tool(Op) ), Actual).
set_claim(expert_ops(Word, Claimed), Subject, Claimed, Actual) :-
    findall(Text, holds(expert_owned(Text, Word), []), Actual),
    shown(Word, Shown),
    format(string(Subject), "ops of the ~w expert", [Shown]).

%   truth(+FalseClaim, +Stages, -Format, -Arguments): what the knowledge base says instead.

truth(expert_ops(Word, _), _, "No op belongs to an expert named ~w.", [Shown]) :-
    \+ holds(expert_owned(_, Word), []),
    shown(Word, Shown).
truth(Claim, _, "The doc's ~w differ from the knowledge base's. ~w", [Subject, Differences]) :-
    set_claim(Claim, Subject, Claimed, Actual),
    findall(Sentence, difference(Claimed, Actual, Sentence), Sentences),
    atomic_list_concat(Sentences, ' ', Differences).
truth(expert_owned(Text, _), _, "~w ~w.", [Text, Route]) :- route_words(Text, Route).
truth(host_tool(Text), _, "~w ~w.", [Text, Route]) :- route_words(Text, Route).
truth(direct_tool(Text), _, "~w is not a direct tool.", [Text]).
truth(no_direct_tool(Text), _, "~w is a direct tool.", [Text]).
truth(effect_class(Text, _), _, "The effect class of ~w is ~w.", [Text, Class]) :-
    op_text(Op, Text),
    op_effect_class(Op, Class).
truth(capability(Text, _), _, "The capability of ~w is ~q.", [Text, Capability]) :-
    op_text(Op, Text),
    op_capability(Op, Capability).
truth(boundary(_), Stages, "The boundary's stages are, in order: ~w.", [Listed]) :-
    atomic_list_concat(Stages, ', ', Listed).

difference(Claimed, Actual, Sentence) :-
    sort(Claimed, Distinct),
    msort(Claimed, Sorted),
    (   Label = "Missing from the doc", subtract(Actual, Distinct, Ops)
    ;   Label = "Extra in the doc", subtract(Distinct, Actual, Ops)
    ;   Label = "Listed twice", findall(Op, append(_, [Op, Op|_], Sorted), Repeats), sort(Repeats, Ops)
    ),
    Ops \== [],
    atomic_list_concat(Ops, ', ', Listed),
    format(string(Sentence), "~w: ~w.", [Label, Listed]).

route_words(Text, Words) :-
    op_text(Op, Text),
    op_route(Op, Route),
    (   Route = expert(Expert)
    ->  format(string(Words), "belongs to the ~w expert", [Expert])
    ;   Route == plan_native
    ->  Words = "is plan-native, so no expert owns it"
    ;   Words = "calls a host's tool, so no expert owns it"
    ).
