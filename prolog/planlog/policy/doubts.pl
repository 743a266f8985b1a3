:- module(planlog_policy_doubts, [doubt/3, idle_text/3]).
:- encoding(utf8).

/** <module> What is sound in a policy, and yet most likely never applies

A file can be called `*.log`, so these are warnings. What can never apply is refused, in checks.pl and values.pl.
*/

:- use_module(library(lists), [member/2]).
:- autoload(library(occurs), [sub_term/2]).
:- autoload(mentions, [mentioned_fact/2]).
:- use_module('../language/phrases', [near/3]).
:- use_module(reader, [body_goal/2]).

%!  doubt(+Clauses:list, +Texts:list, -Doubt) is nondet.
%
%   Doubt is fault(Span, What).

doubt(Clauses, _, fault(0-0, no_rules)) :-
    \+ ( member(clause(goal(Name, _, _), _, _), Clauses), memberchk(Name, [deny, issue, hide]) ).
doubt(_, Texts, fault(Span, What)) :-
    member(text(Kind, Text, Span), Texts),
    once(odd_text(Kind, Text, What)).
doubt(Clauses, _, fault(Span, What)) :-
    member(clause(Head, Body, _), Clauses),
    (   Head = goal(hide, [text(Pattern, Span)], _)
    ;   body_goal(Body, goal(Name, [text(Pattern, Span), _], _)), memberchk(Name, [glob, prefix])
    ),
    odd_separator(Pattern, What).
doubt(Clauses, _, fault(Span, pattern_as(target))) :-
    member(clause(_, Body, _), Clauses),
    body_goal(Body, goal(prefix, [text(Prefix, Span), _], _)),
    odd_text(target, Prefix, pattern_as(target)).
doubt(Clauses, _, fault(Span, hides_nothing)) :-
    member(clause(goal(Name, Nodes, Span), Body, _), Clauses),
    ( memberchk(Name, [hide, hidden]) -> true ; near(Name, hide, 1) ),
    \+ ( Name == hide, Body == [], Nodes = [text(Pattern, _)], can_match(Pattern) ),
    \+ ( member(clause(_, Other, _), Clauses), body_goal(Other, goal(Name, _, _)) ).

%!  idle_text(+Rules:list, +Texts:list, -Doubt) is nondet.
%
%   A host or a program is written in a way in which no step has it.

idle_text(Rules, Texts, fault(Span, What)) :-
    once(( sub_term(Goal, Rules), ( subsumes_term(fact(host(_, _)), Goal) ; subsumes_term(fact(words(_, _)), Goal) ) )),
    mentioned_fact(Rules, Fact),
    (   Fact = host(_, Text), string(Text), ( holds(Text, "/") ; \+ string_lower(Text, Text) )
    ->  What = odd_host
    ;   Fact = words(_, [Text|_]), string(Text), holds(Text, " "), \+ holds(Text, "/"), \+ holds(Text, "*")
    ->  What = line_as_word
    ),
    memberchk(text(target, Text, Span), Texts).

odd_text(path, Text, What) :- odd_separator(Text, What).
odd_text(path, Text, pattern_as(path)) :- ( holds(Text, "*") ; holds(Text, "?"), Text \== "?" ; is_choice(Text) ).
odd_text(target, Text, listed_hosts) :- sub_string(Text, 0, 1, _, "["), holds(Text, "network=").
% In a command's target a star always stands in quotes.
odd_text(target, Text, pattern_as(target)) :- holds(Text, "*"), \+ holds(Text, "'").

% Prolog reads the \f of 'tests\fixtures' as one character.
odd_separator(Text, What) :-
    ( holds(Text, "\\") -> What = backslash ; split_string(Text, "\a\b\e\f\n\r\t\v", "", [_, _|_]) -> What = escape ).

is_choice(Text) :-
    forall(member(Part, ["{", ",", "}"]), holds(Text, Part)).

% Only workspace files can be hidden.
can_match(Pattern) :-
    \+ ( member(Start, ["~/", "../"]), sub_string(Pattern, 0, _, _, Start) ),
    Pattern \== "".

holds(Text, Part) :-
    once(sub_string(Text, _, _, _, Part)).
